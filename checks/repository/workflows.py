"""The CI jobs that a workflow's file declares, and which of them are set up to report.

The file may be a stranger's. Whatever cannot be read declares no job.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import Any, Literal

import yaml

# What shows that a job reports, surest first: a step runs Flakewarden; the job or a step is given
# the App's address, as for a script; or the whole workflow is.
Sign = Literal["step", "address", "workflow", ""]
Route = tuple[str, ...]  # a job's key, after those of the jobs that call its reusable workflow

_ADDRESS = "FLAKEWARDEN_URL"
REPORTS = re.compile(r"""flakewarden["']?[\s\\]+(?:run|upload)\b""")
_ASKS = re.compile(r"""flakewarden["']?[\s\\]+(?:work|status|doctor)\b""")
_SCREENS = re.compile(r"""flakewarden["']?[\s\\]+screen\b""")
ACTION = re.compile(r"flakewarden|/deploy/action@", re.IGNORECASE)
_MOST_BYTES = 2**19  # of all files together, with their aliases and calls written out
_MOST_FILES, _MOST_JOBS, _MOST_NEEDS = 60, 500, 200
_MOST_LEVELS = 10  # of reusable workflows, as on GitHub


@dataclass(frozen=True, kw_only=True)
class DeclaredJob:
    """A job as it is written. Its names may hold expressions."""

    route: Route
    names: tuple[str, ...]  # one for each key of its route
    needs: frozenset[Route]  # its callers' too
    sign: Sign
    steps: tuple[str, ...]  # the names of those that report, where the file shows which
    calls_unread: bool  # it stands for a workflow that is not in this repository

    @property
    def key(self) -> str:
        """What it finds in GITHUB_JOB."""
        return self.route[-1]


def declared_jobs(read: Callable[[str], bytes | None], path: str) -> list[DeclaredJob]:
    """A workflow's jobs, with those of its local reusable workflows in place of their callers."""
    files: dict[str, bytes] = {}
    room = _MOST_BYTES

    def document(path: str) -> dict[str, Any]:
        nonlocal room
        if path not in files and len(files) < _MOST_FILES and room > 0:
            files[path] = read(path) or b""
        content = files.get(path, b"")
        found, size = _document(content) if len(content) <= room else ({}, len(content))
        room -= max(size, len(content))
        return found if room >= 0 else {}

    @cache
    def wraps_us(folder: str) -> bool:
        action = document(f"{folder}action.yml") or document(f"{folder}action.yaml")
        return any(map(_runs_us, steps_of(as_table(action.get("runs")))))

    def reports(step: dict[str, Any]) -> bool:
        uses = as_text(step.get("uses"))
        return _runs_us(step) or (uses.startswith("./") and wraps_us(f"{uses.rstrip('/')}/"[2:]))

    def below(workflow: dict[str, Any], caller: DeclaredJob | None) -> Iterator[DeclaredJob]:
        for key, written in as_table(workflow.get("jobs")).items():
            job = _job(key, as_table(written), workflow, caller, reports)
            calls = as_text(as_table(written).get("uses"))
            is_local = calls.startswith("./") and len(job.route) < _MOST_LEVELS
            called = document(calls[2:]) if is_local else {}
            yield from below(called, job) if as_table(called.get("jobs")) else [job]

    return list(islice(below(document(path), None), _MOST_JOBS))


def _job(
    key: str,
    job: dict[str, Any],
    workflow: dict[str, Any],
    caller: DeclaredJob | None,
    reports: Callable[[dict[str, Any]], bool],
) -> DeclaredJob:
    above, names, needs = (caller.route, caller.names, caller.needs) if caller else ((), (), ())
    needed = job["needs"] if isinstance(job.get("needs"), list) else [job.get("needs")]
    steps = steps_of(job)
    sign: Sign = "step"
    if not (reporting := [step for step in steps if reports(step)]):
        others = [step for step in steps if not _screens(step)]
        reporting = [step for step in others if _ADDRESS in as_table(step.get("env"))]
        is_for_screening = len(others) < len(steps) and not reporting
        passed_on = any(_ADDRESS in as_text(one) for one in as_table(job.get("with")).values())
        if is_for_screening or any(_ASKS.search(_script(step)) for step in steps):
            sign, reporting = "", []
        elif reporting or passed_on or _ADDRESS in as_table(job.get("env")):
            sign = "address"
        else:
            sign = "workflow" if _ADDRESS in as_table(workflow.get("env")) else ""
    return DeclaredJob(
        route=(*above, key),
        names=(*names, as_text(job.get("name")).strip() or key),
        needs=frozenset(
            [*needs, *((*above, one) for one in map(as_text, needed) if one)][:_MOST_NEEDS]
        ),
        sign=sign,
        steps=tuple(map(_step_name, reporting)),
        calls_unread="uses" in job,
    )


def _runs_us(step: dict[str, Any]) -> bool:
    is_action = ACTION.search(as_text(step.get("uses"))) and "run" in as_table(step.get("with"))
    return bool(is_action or REPORTS.search(_script(step)))


def _screens(step: dict[str, Any]) -> bool:
    is_action = ACTION.search(as_text(step.get("uses"))) and "screen" in as_table(step.get("with"))
    return bool(is_action or _SCREENS.search(_script(step)))


def _script(step: dict[str, Any]) -> str:
    lines = as_text(step.get("run")).splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def _step_name(step: dict[str, Any]) -> str:
    """Its name, or the one that GitHub makes up."""
    first_line = as_text(step.get("run")).strip().partition("\n")[0]
    return as_text(step.get("name")).strip() or f"Run {as_text(step.get('uses')) or first_line}"


@lru_cache(maxsize=32)
def _document(content: bytes) -> tuple[dict[str, Any], int]:
    """A file's table, and its size with aliases written out, as far as that is worth counting."""
    try:
        # Every scalar stays a string. The loader in C would crash on deep nesting.
        document = as_table(yaml.load(content, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        return {}, 0
    size, pending = 0, list[object]([document])
    while pending and size <= _MOST_BYTES:
        value = pending.pop()
        inner = [*value, *value.values()] if isinstance(value, dict) else value
        size += len(inner) if isinstance(inner, list | str) else 0
        pending += inner if isinstance(inner, list) else []
    return document, size


def steps_of(holder: dict[str, Any]) -> list[dict[str, Any]]:
    return list(map(as_table, holder["steps"])) if isinstance(holder.get("steps"), list) else []


def as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""
