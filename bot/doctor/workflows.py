"""Reads Actions workflows for what `doctor` asks of them. Any shape of YAML is survived."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import yaml

from flakewarden.checks.errors import BadInput

FOLDER = ".github/workflows"

_REPORTS = re.compile(r"""flakewarden["']?[\s\\]+(run|upload)\b""")
_ACTION = re.compile(r"flakewarden|/deploy/action@", re.IGNORECASE)
_WORKS = re.compile(r"""flakewarden["']?[\s\\]+work\b""")
# What pip, pipx or uv is told to install, up to the end of that command.
_INSTALLED = re.compile(r"""\b(?:pip[\d.x]*["']?|uv tool) +install\b(.*?)(?:&&|;| #|$)""")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_WITH_RUNNER = re.compile(r"\[[\w, ]*\b(?:runner|server|all)\b[\w, ]*\]")


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


@dataclass(frozen=True, kw_only=True)
class WorkflowJob:
    name: str
    steps: tuple[dict[str, Any], ...]
    permissions: object  # None: the repository's default, which never has id-token
    env: Mapping[str, Any]  # the workflow's and its own
    calls: str  # the reusable workflow that it stands for

    @property
    def variables(self) -> set[str]:
        """The names that any of its steps is given."""
        return set(self.env).union(*(_table(step.get("env")) for step in self.steps))

    @property
    def uses_action(self) -> bool:
        """Whether it uses our composite action, which sets the address and keeps the artifact."""
        return bool(self.action_inputs)

    @property
    def action_inputs(self) -> list[dict[str, Any]]:
        """The `with` of each step that uses our action."""
        ours = (step for step in self.steps if _ACTION.search(_text(step.get("uses"))))
        return [_table(step.get("with")) for step in ours]

    @property
    def reports(self) -> bool:
        """Whether it uploads results. Given the App's address, it may do so from a script."""
        told = "FLAKEWARDEN_URL" in self.variables and not self.works
        return self.names_us or told

    @property
    def names_us(self) -> bool:
        return any("job" not in given for given in self.action_inputs) or self._runs(_REPORTS)

    @property
    def works(self) -> bool:
        return any("job" in given for given in self.action_inputs) or self._runs(_WORKS)

    @property
    def installs_base_only(self) -> bool:
        """Whether it installs Flakewarden, and with no extra. A runner may have its own copy."""
        ours = [wanted for wanted in self._installed() if "flakewarden" in wanted.lower()]
        return bool(ours) and not any(map(_WITH_RUNNER.search, ours))

    @property
    def has_oidc(self) -> bool:
        return (
            self.permissions == "write-all" or _table(self.permissions).get("id-token") == "write"
        )

    def sets(self, variable: str) -> bool:
        if variable == "FLAKEWARDEN_URL" and any("url" in given for given in self.action_inputs):
            return True
        return variable in self.variables or self._runs(re.compile(rf"\b{variable}="))

    def artifact_condition(self, prefix: str) -> str | None:
        """The `if` of the step that uploads an artifact of this name. None if there is no step."""
        for step in self.steps:
            name = _text(_table(step.get("with")).get("name"))
            if "upload-artifact" in _text(step.get("uses")) and name.startswith(prefix):
                return _text(step.get("if"))
        return None

    def _installed(self) -> Iterator[str]:
        """The arguments of each install command, followed by the values of their variables."""
        for step in self.steps:
            env = {**self.env, **_table(step.get("env"))}
            for line in _text(step.get("run")).replace("\\\n", " ").splitlines():
                for wanted in [] if line.lstrip().startswith("#") else _INSTALLED.findall(line):
                    values = [_text(env.get(name)) for name in _VARIABLE.findall(wanted)]
                    yield " ".join([wanted, *values])

    def _runs(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(_text(step.get("run"))) for step in self.steps)


@dataclass(frozen=True, kw_only=True)
class Workflow:
    path: str
    events: Mapping[str, Any]
    run_name: str
    jobs: tuple[WorkflowJob, ...]

    @property
    def inputs(self) -> set[str]:
        return set(_table(_table(self.events.get("workflow_dispatch")).get("inputs")))

    def all_jobs(self, others: Mapping[str, "Workflow"]) -> Iterator[WorkflowJob]:
        """Its jobs, and those of local reusable workflows, which hold what it grants."""
        for job in self.jobs:
            called = others.get(job.calls.removeprefix("./"))
            for inner in called.jobs if called else [job]:
                granted = inner.permissions is not None and job.has_oidc
                yield inner if granted else replace(inner, permissions=job.permissions)


def read_workflow(path: str, content: bytes) -> Workflow:
    try:
        # This loader keeps every scalar a string, so that `on` does not become true.
        document = _table(yaml.load(content, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(" ".join(str(error).split())[:300]) from None
    on = document.get("on")
    names = on if isinstance(on, list) else [on]
    return Workflow(
        path=path,
        events=_table(on) or dict.fromkeys(filter(None, map(_text, names))),
        run_name=_text(document.get("run-name")),
        jobs=tuple(
            _job(name, _table(job), document) for name, job in _table(document.get("jobs")).items()
        ),
    )


def _job(name: str, job: dict[str, Any], workflow: dict[str, Any]) -> WorkflowJob:
    steps = tuple(map(_table, job["steps"])) if isinstance(job.get("steps"), list) else ()
    return WorkflowJob(
        name=name,
        steps=steps,
        permissions=job.get("permissions", workflow.get("permissions")),
        env=_table(workflow.get("env")) | _table(job.get("env")),
        calls=_text(job.get("uses")),
    )
