"""What a screening or a hunt found: in the check, in a reply, and in the issue of latent flakes."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.checks.diagnosis import REMEDIES
from flakewarden.checks.diagnosis.probes import SET_BY_A_SEARCH
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.jobs.diagnose import reusable
from flakewarden.checks.jobs.hunt import HuntJob
from flakewarden.checks.repairs.wording import describe_culprit, typable, without_chance
from flakewarden.checks.text.spans import clipped
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.ports.github import Annotation
from flakewarden.handlers.views.jobs import culprits_of
from flakewarden.handlers.views.markdown import fitted, say

MARKER = "<!-- flakewarden latent flakes -->"
_CAUSES_IN_A_CHECK, _OF_A_CAUSE, _CULPRITS = 10, 10, 3
_LAST_LINE = 2**31 - 1


def screening_sections(facts: Facts, verdict: Verdict, url: str) -> Iterator[str]:
    screening, pull = verdict.screening, facts.subject
    if screening.stage == "none":
        return
    again = f"/flake screen{f' commit={pull.head}' * facts.fork}"
    yield say("hunts", "screening", screening=screening, facts=facts, again=again)
    causes = by_cause(screening.latent)
    for group in causes[:_CAUSES_IN_A_CHECK]:
        yield _cause(group, group[0].commit, url, facts.has_runner and not facts.fork)
    if causes:
        more = len(causes) - _CAUSES_IN_A_CHECK
        yield say("hunts", "way_on", screening=screening, more=more, facts=facts, again=again)
    yield from (_left(hunt, "screen") for hunt in screening.hunts)


def screening_annotations(verdict: Verdict) -> Iterator[Annotation]:
    """One for each latent flake. None quotes a failure: GitHub lets nobody take one back."""
    screening = verdict.screening
    for flake in (one for one in screening.latent if one.file):
        is_blocking = flake.test in screening.blocking and not verdict.observed
        said = [*map(without_chance, flake.evidence[:1]), *map(describe_culprit, flake.culprits)]
        yield Annotation(
            path=flake.file or "",
            line=min(max(flake.line or 1, 1), _LAST_LINE),
            level="failure" if is_blocking else "warning",
            title=clipped(f"Latent flake: {flake.test}", 255),
            message=clipped(" ".join([*said, REMEDIES.get(flake.mechanism or "", "")]), 4_000),
        )


def latent_issue(listed: HuntJob, latest: HuntJob, url: str) -> tuple[str, str]:
    """The issue's title and body. `latest` is another hunt only if that could not run."""
    found = listed.result.hunt
    assert found
    causes = by_cause(found.flakes)
    sections = [
        say("hunts", "issue", job=listed, latest=latest, found=found, causes=len(causes)),
        _left(found, "hunt"),
        *(_cause(group, listed.task.commit, url, repairable=True) for group in causes),
    ]
    body = fitted(sections, say("hunts", "cut"))
    return str(say("hunts", "issue_title", found=found)), f"{body}\n\n{MARKER}"


def _cause(group: Sequence[Flake], commit: str, url: str, repairable: bool) -> str:
    first = group[0].model_copy(update={"commit": commit})
    return say(
        "hunts",
        "cause",
        first=first,
        by_itself=any(one.by_itself for one in group),
        evidence=without_chance("".join(first.evidence[:1])),
        culprits=culprits_of(first, url)[:_CULPRITS],
        remedy=REMEDIES.get(first.mechanism or "", ""),
        others=[one.test for one in group[1:_OF_A_CAUSE]],
        more=len(group) - _OF_A_CAUSE,
        command=_showing(first),
        repairable=repairable and bool(first.mechanism),
    )


def _showing(flake: Flake) -> str:
    """The command that shows it again.

    The repository's code made the conditions, so only those that a hunt sets are printed.
    """
    conditions = reusable(flake.conditions)
    env = {name: conditions.env[name] for name in sorted(conditions.env.keys() & SET_BY_A_SEARCH)}
    suite = ["--suite", flake.suite] if flake.suite else []
    flags = flake.showing(replace(conditions, env=env))
    return shlex.join(["flakewarden", "measure", "--test", typable(flake.test), *suite, *flags])


def _left(found: Hunt, table: str) -> str:
    return say("hunts", "left", found=found, table=table)
