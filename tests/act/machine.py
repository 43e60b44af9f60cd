"""A machine on which act does the stand-in's workflow runs. Its first Python is too old for us."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from flakewarden.bot.demo.standin import Step
from tests.conftest import ROOT

TOOLS = ROOT / ".tools" / "act"  # `make test-act` fills it
OLD, NEW = TOOLS / "old" / "bin", TOOLS / "new" / "bin"  # Python 3.10 with pytest; 3.13 and act
ACTION = "acme/flakewarden@v1"
TOKEN = "the-jobs-own-token"

_STUBS = Path(__file__).parent / "stubs"
_USES = re.compile(r"uses: *([\w.-]+/([\w.-]+))[\w./-]*(@\S+)")
# The stand-in's other variables are of folders and files, which act makes for itself.
_GIVEN = re.compile(r"GITHUB_(API_URL|(BASE_|HEAD_|WORKFLOW_)?REF|REPOSITORY.*|RUN_.*)")


@dataclass(frozen=True)
class Job:
    """What came of one attempt of a workflow run."""

    passed: bool
    log: str
    folder: Path  # $NOTES, where the steps write what they saw


def publish(folder):
    """Copies what a commit of this checkout would hold, as a runner downloads an action."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    for name in names.split("\0"):
        if name and os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def link_programs(folder):
    """The system's programs without its Pythons, so that every machine is like Ubuntu 22.04."""
    for path in [Path(shutil.which("git")), *Path("/usr/bin").iterdir(), *Path("/bin").iterdir()]:
        if not path.name.startswith(("python", "pip")) and not (folder / path.name).is_symlink():
            (folder / path.name).symlink_to(path)
    return folder


class Machine:
    def __init__(self, story, folder, *, action, programs, index):
        self.story = story
        self.folder = folder
        self.action = action
        self.index = index
        self.path = [OLD, NEW, programs]
        self.vars = {"FLAKEWARDEN_URL": story.stage.url}

    def run(self, run, **env):
        """Does the run's newest attempt, with these further variables. The App hears of it."""
        self.story.settle()
        job = self.run_unheard(run, **env)
        self.story.settle()
        return job

    def run_unheard(self, run, **env):
        """The same, but no webhook is delivered."""
        given = run.environment()
        folder = self.folder / f"{run.id}-{run.attempt}"
        for name in ("home", "tmp", "artifacts"):
            (folder / name).mkdir(parents=True)
        workflow = folder / Path(run.trigger.path).name
        workflow.write_text(self.story.repo.read(run.trigger.sha, run.trigger.path))
        done = subprocess.run(
            [NEW / "act", run.trigger.event, *self._flags(run, given, workflow)],
            cwd=folder / "home",
            env=self._environment(folder) | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        log = _printed(done.stdout)
        print(log)  # pytest shows it if the test fails
        for artifact in (folder / "artifacts").iterdir():
            run.upload_artifact(artifact.name, artifact)
        conclusion = "failure" if done.returncode else "success"
        run.attempts[-1].jobs[-1].steps.append(Step("act", conclusion, log))
        run.finish()
        return Job(done.returncode == 0, log, folder)

    def _flags(self, run, given, workflow):
        hub = self.story.hub
        env = {name: value for name, value in given.items() if _GIVEN.fullmatch(name)}
        # act ignores `permissions`. Here they are only ever set for the whole workflow.
        if yaml.safe_load(workflow.read_text())["permissions"].get("id-token") == "write":
            env |= {name: it for name, it in given.items() if name.startswith("ACTIONS_ID_TOKEN_")}
        # act clones from GITHUB_SERVER_URL any action that it is not given.
        env |= {"SHA_REF": given["GITHUB_SHA"], "GITHUB_SERVER_URL": hub.url}
        variables = {} if run.trigger.fork else self.vars
        return [
            f"--workflows={workflow}",
            f"--eventpath={given['GITHUB_EVENT_PATH']}",
            f"--actor={run.trigger.actor}",
            f"--github-instance={urlsplit(hub.url).netloc}",
            f"--secret=GITHUB_TOKEN={TOKEN}",  # or act asks `gh` for the developer's
            "--platform=ubuntu-latest=-self-hosted",
            "--platform=self-hosted=-self-hosted",
            "--container-daemon-socket=-",
            "--no-cache-server",
            "--no-skip-checkout",
            "--json",
            *(f"--env={name}={value}" for name, value in env.items()),
            *(f"--var={name}={value}" for name, value in variables.items()),
            *(f"--local-repository={name}={path}" for name, path in self._actions(workflow)),
        ]

    def _actions(self, workflow):
        """Each action that the workflow or our action uses, and the folder that stands for it."""
        text = workflow.read_text() + (self.action / "deploy/action/action.yml").read_text()
        for repository, name, ref in sorted(set(_USES.findall(text))):
            folder = self.action if repository + ref == ACTION else _STUBS / name
            assert folder.is_dir(), f"{_STUBS} has no stub for {repository}"
            yield repository + ref, folder

    def _environment(self, folder):
        """All that act and its steps inherit. Nothing comes from the developer's own."""
        return {
            "PATH": os.pathsep.join(map(str, self.path)),
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "NOTES": str(folder),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "DOCKER_HOST": f"unix://{folder}/no-docker",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": self.index.url,
            "UV_PYTHON_INSTALL_MIRROR": f"{self.index.origin}/pythons",
            "FLAKEWARDEN_LOCK": str(folder / "door.lock"),
            "STUB_REMOTE": self.story.repo.store.folder.as_uri(),
            "STUB_ARTIFACTS": str(folder / "artifacts"),
        }


def _printed(output):
    lines = [json.loads(line)["msg"] if line[:1] == "{" else line for line in output.splitlines()]
    return "".join(line.removesuffix("\n") + "\n" for line in lines)
