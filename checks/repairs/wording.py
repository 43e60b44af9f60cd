"""A culprit, a patch and its trials in plain sentences."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.identity.trailers import Claim, Claims, read_claims, write_claim
from flakewarden.checks.repairs.repair import SuiteShown
from flakewarden.checks.text.quoting import json_string

_WIDTH = 72  # of a commit's message
_LISTED = 3
_CHANCE = re.compile(r" \(probability by chance: [^()]*\)")
_ANY_SUBJECT = "Fix a flaky test"
_BRINGS_IN = {
    "arguments": "gives the test framework's own command line",
    "clock": "reads the clock",
    "generator": "draws at random",
    "set": "takes a set's order",
    "network": "reaches the network",
    "port": "takes a fixed port",
    "path": "uses a fixed path",
    "sleep": "waits for a fixed time",
    "work": "starts work that nothing waits for",
}
HAPPENED: Mapping[RunOutcome, str] = {
    "failed": "fails",
    "skipped": "is skipped",
    "absent": "does not run",
    "timed-out": "times out",
}


def typable(name: str) -> str:
    """A test's name on one line, as `--test`, `--after` and the trailers take it."""
    return name if name.isprintable() else json_string(name)


def place_of(culprit: Culprit) -> str:
    """Its file and line, as far as they are known."""
    return ":".join(str(part) for part in (culprit.file, culprit.file and culprit.line) if part)


def describe_culprit(culprit: Culprit) -> str:
    name, place = typable(culprit.name), place_of(culprit)
    at = f" at {place}" if place else ""
    if does := _BRINGS_IN.get(culprit.kind):
        return f"{name} {does}{at}."
    by = f", in {typable(culprit.test)}" if culprit.test else ""
    does = "leaves state behind" if culprit.kind == "statement" else "is changed"
    return f"The {culprit.kind} {name} {does}{at}{by}."


def describe_suite(shown: SuiteShown) -> str:
    suite = f"the suite {shown.suite}" if shown.suite else "the whole suite"
    others = f", and {shown.failing} failed or flaked without the patch too" * bool(shown.failing)
    names = ", ".join(map(typable, shown.left_out))
    stuck = f" Left out for hanging or ending the run without the patch: {names}." * bool(names)
    return f"In {suite}, {shown.passed} passed{others}.{stuck}"


def describe_broken(tests: Mapping[str, RunOutcome]) -> str:
    said = [f"{typable(test)} {HAPPENED[outcome]}" for test, outcome in tests.items()]
    more = f"; and {len(said) - _LISTED} more" if said[_LISTED:] else ""
    return f"It breaks other tests. With it, {'; '.join(said[:_LISTED])}{more}."


def without_chance(evidence: str) -> str:
    return _CHANCE.sub("", evidence)


def _why_it_failed(diagnosis: Diagnosis) -> str:
    """The commit's body. Tests go by their short names, since the trailer has the whole one."""
    culprits = [one.model_copy(update={"test": None}) for one in diagnosis.culprits[:_LISTED]]
    shown = list(map(without_chance, diagnosis.evidence[:1]))
    test = typable(diagnosis.test)
    if shown and shown[0].startswith("It "):
        shown[0] = test + shown[0].removeprefix("It")
    else:
        shown.insert(0, f"{test} was flaky.")
    said = " ".join([*shown, *map(describe_culprit, culprits)])
    tests = {diagnosis.test, *diagnosis.polluters, *diagnosis.leans_on}
    for one in sorted(tests, key=len, reverse=True):
        if (path := TestId.parse(one).path) and not is_outside(one):
            said = said.replace(typable(one), typable(path[-1]))
    return said


def commit_message(subject: str, diagnosis: Diagnosis, causes: Sequence[str]) -> str:
    """The subject, why the test failed, and the trailers."""
    cause = _why_it_failed(diagnosis)
    body = textwrap.fill(cause, _WIDTH, break_long_words=False, break_on_hyphens=False)
    claim = Claim(diagnosis.test, tuple(causes), None, diagnosis.mechanism or "")
    # A name, or an agent's subject, may read as a trailer or open a block that hides ours.
    parts = ((subject, body), (subject,), (_ANY_SUBJECT,))
    messages = ["\n\n".join((*above, write_claim(claim))) + "\n" for above in parts]
    return next((one for one in messages if read_claims(one) == Claims((claim,))), messages[0])
