"""What a hunt or a screening found, as a person reads it and as JSON."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Protocol

from flakewarden.bot.cli.diagnosing import Sought, conditions_as_flags, source_of
from flakewarden.bot.cli.measuring import command_for
from flakewarden.bot.cli.output import one_line
from flakewarden.checks.diagnosis import REMEDIES
from flakewarden.checks.diagnosis.starting_points import NO_LINE
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.model import Failed, Flake, Hunt
from flakewarden.checks.repairs.wording import describe_culprit, typable, without_chance
from flakewarden.checks.signatures import headline

_LISTED, _OF_A_CAUSE, _SAID_LINES = 10, 8, 3


class Again(Protocol):
    """The command that was typed, with so many times its budget."""

    def __call__(self, times: int = 1) -> str: ...


def in_a_line(flake: Flake) -> str:
    return f"Found: {typable(flake.test)} ({flake.mechanism or 'no cause yet'})"


def of_a_hunt(sought: Sought, found: Hunt, again: Again) -> Iterator[str]:
    yield from _report(sought, found, again, _count(found.tests, "test"))


def of_a_screening(sought: Sought, found: Hunt, again: Again) -> Iterator[str]:
    if found.tests or found.untried or found.broken:
        yield from _report(
            sought, found, again, f"{_count(found.tests, 'new or edited test')} that ran"
        )
    else:
        yield "The patch adds or edits no test that can be screened."


def as_json(sought: Sought, found: Hunt) -> dict[str, object]:
    flakes = [
        flake.model_dump(mode="json")
        | conditions_as_flags(flake)
        | {"cause": number, "command": _showing(sought, flake)}
        for number, group in enumerate(by_cause(found.flakes), 1)
        for flake in group
    ]
    left_out = {"test", "conditions", "screened"}
    return found.model_dump(mode="json", exclude=left_out) | {"flakes": flakes}


def _report(sought: Sought, found: Hunt, again: Again, tests: str) -> Iterator[str]:
    causes = by_cause(found.flakes)
    for number, group in enumerate(causes, 1):
        yield from _cause(sought, number, group)
    if any(not one.by_itself for one in found.flakes):
        yield "\nLatent: it passes in plain runs. Run its `$` command to see it fail."
    for heading, listed in (
        ("Never passed here, so broken and not flaky", found.broken),
        ("Failed, but no cause was confirmed, so not counted", found.unconfirmed),
        ("Need the network or a service, so not counted", found.need_services),
    ):
        yield from _others(heading, listed)
    if found.untried:
        yield "\nNot tried:"
        yield from (f"  {one_line(one)}" for one in found.untried)
    if found.unable:
        yield f"\nThe framework or command cannot run tests {'; '.join(found.unable)}."
    yield f"\n{_summary(found, len(causes), tests)}"
    if found.out_of_time and found.ended == "finished":
        yield f"To give it more time: {again(3)}"


def _summary(found: Hunt, causes: int, tests: str) -> str:
    took = f"{found.seconds // 60} min {found.seconds % 60} s".removeprefix("0 min ")
    if found.flakes:
        head = f"{_count(len(found.flakes), 'flaky test')}, with {_count(causes, 'cause')},"
    else:
        head = "No flake found" if found.is_whole else "No flake found so far"
    broken = f" {len(found.broken):,} never passed." * bool(found.broken)
    rest = "" if found.is_whole else " Not everything was tried."
    said = f"{head} among {tests} at {found.commit[:12]}, in {took}.{broken}{rest} {found.detail}"
    return said.strip()


def _cause(sought: Sought, number: int, group: Sequence[Flake]) -> Iterator[str]:
    first = group[0]
    shared = f", in {len(group):,} tests" * (len(group) > 1)
    when = "fails by itself" if any(one.by_itself for one in group) else "latent"
    mechanisms = " and ".join(dict.fromkeys(one.mechanism or "unknown" for one in group))
    yield f"\nCause {number}: {mechanisms}{shared} ({when})"
    for culprit in first.culprits:
        yield f"  {describe_culprit(culprit)}"
        yield from [f"      {line}"] if (line := source_of(sought, culprit)) else ()
    if first.mechanism and not first.culprits:
        yield from (f"  {one_line(said)}" for said in first.evidence if said.startswith(NO_LINE))
        yield f"  {REMEDIES[first.mechanism]}"
    yield f"\n  {typable(first.test)}"
    yield from (f"    {one_line(without_chance(said))}" for said in first.evidence[:1])
    if first.failure and (said := headline(first.failure).splitlines()[:_SAID_LINES]):
        yield textwrap.indent("\n".join(map(one_line, said)), "      ")
    yield f"    $ {_showing(sought, first)}"
    for flake in group[1:_OF_A_CAUSE]:
        yield f"  {typable(flake.test)}\n    $ {_showing(sought, flake)}"
    if rest := group[_OF_A_CAUSE:]:
        yield f"  And {len(rest):,} more. `--json` lists them all."


def _showing(sought: Sought, flake: Flake) -> str:
    return command_for("measure", flake, flake.test, *sought.rev, *flake.showing(flake.conditions))


def _others(heading: str, tests: Sequence[Failed]) -> Iterator[str]:
    if tests:
        yield f"\n{heading} ({len(tests):,}):"
    for one in tests[:_LISTED]:
        how = f" ({one.how})" * heading.startswith("Failed")
        yield f"  {typable(one.test)}{how}"
        yield from [f"      {one_line(one.said)}"] if one.said else ()
    if tests[_LISTED:]:
        yield f"  And {len(tests) - _LISTED:,} more."


def _count(number: int, what: str) -> str:
    return f"{number:,} {what}{'s' * (number != 1)}"
