"""Where to look when no experiment showed a culprit. Nothing here is worded as if one had."""

import re
from collections.abc import Callable, Mapping

from flakewarden.checks.diagnosis.model import Diagnosis
from flakewarden.checks.identity.ids import TestId

# Gives the files that may hold a test, with their text.
Sources = Callable[[str], Mapping[str, str]]

NO_LINE = "No run showed the line at fault."
_COMMENTS = ("//", "#", "*", "/*")
_AT_RANDOM = (
    "It fails at random, and its framework or command cannot be given a seed or have its work "
    "delayed. So no run can tell a generator or a map's order from a race between threads: look "
    "for those first."
)


def with_starting_points(answer: Diagnosis, sources: Sources, takes_shims: bool) -> Diagnosis:
    if answer.culprits or not (failure := answer.failure):
        return answer
    said, places, causes = [], [], list(answer.causes)
    if not (answer.mechanism or takes_shims) and 0 < answer.failed < answer.runs:
        said.append(_AT_RANDOM)
    if failure.file and failure.line:
        places.append(f"it fails at {failure.file}:{failure.line}")
    for test in (*answer.polluters, *answer.leans_on):
        if declared := _declaration(test, sources(test)):
            places.append(f"{test} is at {declared[0]}:{declared[1]}")
            causes.append(declared[0])
    if places:
        said.append(f"{NO_LINE} To start from: {'; '.join(places)}.")
    return answer.model_copy(
        update={"evidence": (*answer.evidence, *said), "causes": tuple(dict.fromkeys(causes))}
    )


def _declaration(test: str, sources: Mapping[str, str]) -> tuple[str, int] | None:
    """The one line that declares the test, or else the innermost group that has such a line."""
    name = TestId.parse(test)
    for part in (name.title, *reversed(name.path)):
        title = re.escape(part)
        shape = re.compile(rf"\b(?:def|func|fn|void|fun) {title}\b|\(\s*(['\"`]){title}\1\s*,")
        found = [
            (file, number)
            for file, text in sources.items()
            for number, line in enumerate(text.split("\n"), 1)
            if shape.search(line) and not line.lstrip().startswith(_COMMENTS)
        ]
        if len(found) == 1:
            return found[0]
    return None
