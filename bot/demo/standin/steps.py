"""Runs a job as its workflow's file has it: `run` steps, composite actions, checkout, artifacts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from flakewarden.bot.demo.standin import jobs
from flakewarden.bot.demo.standin.expressions import Contexts, filled, holds
from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.runs import Run
from flakewarden.bot.demo.standin.state import State

_SHELLS = {None: "bash -e -c", "bash": "bash --noprofile --norc -eo pipefail -c"}


@dataclass
class Played:
    """What became of a job."""

    log: str = ""
    failed: list[str] = field(default_factory=list)  # the steps' names


@dataclass(frozen=True)
class Machine:
    """An Actions runner, with what GitHub holds for the repository."""

    repo: State
    variables: Mapping[str, str]  # the `vars` context
    actions: Mapping[str, Path]  # the folder of each composite action, by its `uses:`
    environ: Mapping[str, str]

    def play(self, run: Run, workflow: str, name: str) -> Played:
        document = yaml.safe_load(workflow)
        job, played = document["jobs"][name], Played()
        given = run.environment(name)
        github = {key.removeprefix("GITHUB_").lower(): value for key, value in given.items()}
        contexts = {
            "github": github,
            "runner": {"temp": given["RUNNER_TEMP"], "os": given["RUNNER_OS"]},
            "strategy": {"job-index": 0},
            "inputs": run.inputs,
            "vars": {} if run.trigger.fork else self.variables,
            "secrets": {},
        }
        env = _values(document.get("env", {}) | job.get("env", {}), contexts)
        self._steps(run, job["steps"], contexts | {"env": env}, played)
        run.attempts[-1].jobs[-1].conclusion = "failure" if played.failed else "success"
        return played

    def _steps(self, run: Run, steps: list[Json], outer: Contexts, played: Played) -> None:
        contexts, before = {**outer, "steps": {}}, len(played.failed)
        for step in steps:
            if holds(step.get("if"), contexts, failed=len(played.failed) > before):
                env = outer["env"] | _values(step.get("env", {}), contexts)
                do = self._script if "run" in step else self._action
                if not do(run, step, contexts | {"env": env}, played):
                    played.failed.append(step.get("name") or step.get("uses") or step["run"])

    def _script(self, run: Run, step: Json, contexts: Contexts, played: Played) -> bool:
        outputs = Path(run.variables["GITHUB_OUTPUT"])
        outputs.write_text("", encoding="utf-8")
        folder = filled(step.get("working-directory", "."), contexts)
        shell = [*_SHELLS[step.get("shell")].split(), filled(step["run"], contexts)]
        inside = ["sh", "-c", 'cd "./$0" && exec "$@"', folder, *shell]
        done = run.step(inside, {**self.environ, **contexts["env"]}, name=step.get("name", ""))
        played.log += done.stdout + done.stderr
        lines = outputs.read_text(encoding="utf-8").splitlines()
        contexts["steps"][step.get("id")] = {"outputs": dict(it.split("=", 1) for it in lines)}
        return done.returncode == 0

    def _action(self, run: Run, step: Json, contexts: Contexts, played: Played) -> bool:
        given = _values(step.get("with", {}), contexts)
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                depth = given.get("fetch-depth", "1")
                jobs.check_out(self.repo, run.trigger, run.workspace, depth)
            case "actions/upload-artifact":
                try:
                    run.upload_artifact(given["name"], given["path"])
                except Refusal as refusal:
                    played.log += f"{refusal}\n"
                    return False
            case _:
                folder = self.actions[step["uses"]]
                action = yaml.safe_load((folder / "action.yml").read_text(encoding="utf-8"))
                defaults = {name: it.get("default", "") for name, it in action["inputs"].items()}
                inner = {
                    **{
                        name: it for name, it in contexts.items() if name not in ("vars", "secrets")
                    },
                    "inputs": defaults | given,
                    "env": contexts["env"] | {"GITHUB_ACTION_PATH": str(folder)},
                }
                self._steps(run, action["runs"]["steps"], inner, played)
        return True


def _values(table: Json, contexts: Contexts) -> dict[str, str]:
    return {name: filled(value, contexts) for name, value in table.items()}
