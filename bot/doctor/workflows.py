"""Reads Actions workflows for what `doctor` asks of them. Any shape of YAML is survived."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import yaml

from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.workflows import ACTION, REPORTS, as_table, as_text, steps_of

FOLDER = ".github/workflows"

_WORKS = re.compile(r"""flakewarden["']?[\s\\]+work\b""")
# What pip, pipx or uv is told to install, up to the end of that command.
_INSTALLED = re.compile(r"""\b(?:pip[\d.x]*["']?|uv tool) +install\b(.*?)(?:&&|;| #|$)""")
_VARIABLE = re.compile(r"\$\{?(\w+)")
# One that has a default, after `||`, is there for a fork too.
_OF_THE_REPOSITORY = re.compile(r"\$\{\{\s*(?:vars|secrets)\.\w+\s*\}\}")
_WITH_RUNNER = re.compile(r"\[[\w, ]*\b(?:runner|server|all)\b[\w, ]*\]")


@dataclass(frozen=True, kw_only=True)
class WorkflowJob:
    name: str
    steps: tuple[dict[str, Any], ...]
    permissions: object  # None: the repository's default, which never has id-token
    env: Mapping[str, Any]  # the workflow's and its own
    calls: str  # the reusable workflow that it stands for
    timeout: str  # its `timeout-minutes`, as written
    in_matrix: bool

    @property
    def actions(self) -> list[str]:
        return [as_text(step.get("uses")) for step in self.steps]

    @property
    def variables(self) -> set[str]:
        """The names that any of its steps is given."""
        return set(self.env).union(*(as_table(step.get("env")) for step in self.steps))

    @property
    def uses_action(self) -> bool:
        """Whether it uses our composite action, which sets the address and keeps the artifact."""
        return bool(self.action_inputs)

    @property
    def action_inputs(self) -> list[dict[str, Any]]:
        """The `with` of each step that uses our action."""
        ours = (step for step in self.steps if ACTION.search(as_text(step.get("uses"))))
        return [as_table(step.get("with")) for step in ours]

    @property
    def reports(self) -> bool:
        """Whether it uploads results. Given the App's address, it may do so from a script."""
        told = "FLAKEWARDEN_URL" in self.variables and not self.works
        return self.names_us or told

    @property
    def names_us(self) -> bool:
        return any("job" not in given for given in self.action_inputs) or self._runs(REPORTS)

    @property
    def works(self) -> bool:
        return any("job" in given for given in self.action_inputs) or self._runs(_WORKS)

    @property
    def installs_base_only(self) -> bool:
        """Whether it installs Flakewarden, and with no extra. A runner may have its own copy."""
        ours = self._ours_installed()
        return bool(ours) and not any(map(_WITH_RUNNER.search, ours))

    @property
    def installs_from_a_variable(self) -> bool:
        return any(map(_OF_THE_REPOSITORY.search, self._ours_installed()))

    @property
    def has_address(self) -> bool:
        """Whether it is told where the App is. A team's own action around ours may know."""
        theirs = any(ACTION.search(one) and "/deploy/action" not in one for one in self.actions)
        given = any("url" in inputs for inputs in self.action_inputs)
        return theirs or given or self.sets("FLAKEWARDEN_URL")

    @property
    def has_oidc(self) -> bool:
        return (
            self.permissions == "write-all" or as_table(self.permissions).get("id-token") == "write"
        )

    def sets(self, variable: str) -> bool:
        return variable in self.variables or self._runs(re.compile(rf"\b{variable}="))

    def artifact_condition(self, prefix: str) -> str | None:
        """The `if` of the step that uploads an artifact of this name. None if there is no step."""
        return next((as_text(step.get("if")) for _, step in self._artifacts(prefix)), None)

    def artifact_name(self, prefix: str) -> str | None:
        return next((name for name, _ in self._artifacts(prefix)), None)

    def _artifacts(self, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for step in self.steps:
            name = as_text(as_table(step.get("with")).get("name"))
            if "upload-artifact" in as_text(step.get("uses")) and name.startswith(prefix):
                yield name, step

    def _ours_installed(self) -> list[str]:
        return [wanted for wanted in self._installed() if "flakewarden" in wanted.lower()]

    def _installed(self) -> Iterator[str]:
        """The arguments of each install command, followed by the values of their variables."""
        for step in self.steps:
            env = {**self.env, **as_table(step.get("env"))}
            for line in as_text(step.get("run")).replace("\\\n", " ").splitlines():
                for wanted in [] if line.lstrip().startswith("#") else _INSTALLED.findall(line):
                    values = [as_text(env.get(name)) for name in _VARIABLE.findall(wanted)]
                    yield " ".join([wanted, *values])

    def _runs(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(as_text(step.get("run"))) for step in self.steps)


@dataclass(frozen=True, kw_only=True)
class Workflow:
    path: str
    events: Mapping[str, Any]
    run_name: str
    jobs: tuple[WorkflowJob, ...]

    @property
    def inputs(self) -> set[str]:
        return set(as_table(as_table(self.events.get("workflow_dispatch")).get("inputs")))

    def all_jobs(self, others: Mapping[str, "Workflow"]) -> Iterator[WorkflowJob]:
        """Its jobs, and those of local reusable workflows, which hold what it grants."""
        for job in self.jobs:
            called = others.get(job.calls.removeprefix("./"))
            for inner in called.jobs if called else [job]:
                granted = inner.permissions is not None and job.has_oidc
                yield inner if granted else replace(inner, permissions=job.permissions)

    def repeated_jobs(self, others: Mapping[str, "Workflow"]) -> set[str]:
        """The names of the jobs that it runs twice or more, by calling one workflow again."""
        calls = Counter[str]()
        for job in self.jobs:
            calls[job.calls.removeprefix("./")] += 2 if job.in_matrix else 1
        again = (others[path] for path, times in calls.items() if times > 1 and path in others)
        return {job.name for workflow in again for job in workflow.jobs}


def read_workflow(path: str, content: bytes) -> Workflow:
    try:
        # This loader keeps every scalar a string, so that `on` does not become true.
        document = as_table(yaml.load(content, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(" ".join(str(error).split())[:300]) from None
    on = document.get("on")
    names = on if isinstance(on, list) else [on]
    return Workflow(
        path=path,
        events=as_table(on) or dict.fromkeys(filter(None, map(as_text, names))),
        run_name=as_text(document.get("run-name")),
        jobs=tuple(
            _job(name, as_table(job), document)
            for name, job in as_table(document.get("jobs")).items()
        ),
    )


def _job(name: str, job: dict[str, Any], workflow: dict[str, Any]) -> WorkflowJob:
    return WorkflowJob(
        name=name,
        steps=tuple(steps_of(job)),
        permissions=job.get("permissions", workflow.get("permissions")),
        env=as_table(workflow.get("env")) | as_table(job.get("env")),
        calls=as_text(job.get("uses")),
        timeout=as_text(job.get("timeout-minutes")),
        in_matrix="matrix" in as_table(job.get("strategy")),
    )
