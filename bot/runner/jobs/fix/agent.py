"""The team's coding agent, in a repository of its own."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import read_output
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.repository import NO_HOOKS, borrow_objects
from flakewarden.bot.runner.harness.run_dirs import inherited, temp_root
from flakewarden.bot.runner.harness.scratch import Scratch, scratch_folder
from flakewarden.bot.runner.jobs.fix.proposal import Files, Refused
from flakewarden.checks.attempts.conditions import is_reserved
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.repairs.limits import MOST_BYTES, added_lines
from flakewarden.checks.repairs.litter import meant
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown

BRIEF = "FLAKEWARDEN_BRIEF"

_NOT_FOUND = 127
_AS_STORED = "* -text -filter -ident -working-tree-encoding\n"
_SETTINGS = "[user]\nname = Flakewarden\nemail = flakewarden@invalid\n[commit]\ngpgSign = false\n"


@contextmanager
def agent_at_work(
    command: str, checkout: Checkout, commit: str, progress: Progress, seconds: int
) -> Iterator["Agent"]:
    """An agent with so many seconds for all its turns. The block's end removes all that it made."""
    with scratch_folder(temp_root(checkout.root), checkout) as scratch:
        yield Agent(command, checkout, commit, progress, seconds, scratch)


class Agent:
    """The agent's command, in a repository that only reads the checkout's objects.

    A worktree would share the checkout's branches, stash, settings and remotes.
    """

    def __init__(
        self,
        command: str,
        checkout: Checkout,
        commit: str,
        progress: Progress,
        seconds: int,
        scratch: Scratch,
    ) -> None:
        self._command, self._checkout, self._commit = command, checkout, commit
        self._progress, self._scratch = progress, scratch
        self._seconds, self._spent = seconds, 0.0
        self._root = scratch.folder / "agent" / checkout.root.name
        self._root.mkdir(parents=True)
        self._env = _environment()
        # What it changed is read through a second git folder, since it may do anything to its own.
        self._ours, self._its = scratch.folder / "git", self._root / ".git"
        self._init(self._ours, "--hard")
        self._init(self._its, "--mixed")

    def _git(self, folder: Path, *arguments: str) -> str:
        place = f"--git-dir={folder}", "--work-tree=.", "-c", "core.fsmonitor=false"
        said = Checkout(self._root).git_bytes(*place, *NO_HOOKS, *arguments, env=self._env)
        return os.fsdecode(said)

    def _init(self, folder: Path, how: str) -> None:
        checkout = self._checkout
        store = checkout.root.resolve() / checkout.git("rev-parse", "--git-common-dir")
        hashes = f"--object-format={checkout.git('rev-parse', '--show-object-format')}"
        self._git(folder, "init", "--quiet", "--template=", hashes)
        borrow_objects(folder, store)
        (folder / "info").mkdir()
        (folder / "info/attributes").write_text(_AS_STORED)
        with (folder / "config").open("a") as config:
            config.write(_SETTINGS)
        self._git(folder, "reset", "--quiet", how, self._commit)

    def work(self, brief: str) -> None:
        """Gives it one turn. Raises Refused unless it ends well."""
        file, log = self._scratch.folder / "brief.md", self._scratch.folder / "agent.log"
        file.write_text(brief, "utf-8", "replace")
        log.write_bytes(b"")
        command, started = f'exec <"${BRIEF}"\n{self._command}', time.monotonic()
        with self._scratch.start(command, self._root, self._env | {BRIEF: str(file)}, log) as agent:
            ended = agent.wait(started + self._seconds - self._spent, self._progress.stop)
        self._spent += time.monotonic() - started
        if not ended:
            why = f"The agent used up its {self._seconds} s."
        elif agent.exit_code == _NOT_FOUND:
            why = (
                "The agent's command was not found. It starts in a copy of the commit, "
                "so give a script that is not committed by its whole path."
            )
        elif agent.exit_code:
            why = f"The agent exited with {agent.exit_code}."
        else:
            return
        raise Refused("agent-failed", why, read_output(log))

    def subject(self) -> str | None:
        """The subject of its last commit, if it made one."""
        with suppress(BadInput):
            return self._git(self._its, "log", "-1", "--format=%s", f"{self._commit}..").strip()
        return None

    def changes(self, policy: Policy) -> Files:
        """What it has changed, committed or not, without its litter. Raises Refused."""
        checkout, commit = self._checkout, self._commit
        try:
            listing = self._git(self._ours, "status", "--porcelain", "-z", "--untracked-files=all")
        except BadInput as error:
            raise Refused("agent-failed", "The agent's folder can no longer be read.") from error
        changed = [row[3:] for row in listing.split("\0") if row and not row.endswith("/")]
        entries = checkout.entries(commit, "-r")

        def added(path: str) -> str:
            before = read_file(checkout, commit, path) if path in entries else None
            return added_lines(before, self._read(path, entries.get(path, ("",))[0]))

        paths = meant(changed, entries, added, policy)
        return {path: self._read(path, entries.get(path, ("",))[0]) for path in paths}

    def _read(self, path: str, mode: str) -> bytes | None:
        file = self._root / path
        if not os.path.lexists(file):
            return None
        if file.resolve() != file or not file.is_file():
            raise Refused("out-of-bounds", f"It leaves {shown(path)} as a link or a folder.")
        if mode and bool(file.stat().st_mode & stat.S_IXUSR) != (mode == "100755"):
            raise Refused("out-of-bounds", f"It changes the mode of {shown(path)}.")
        with file.open("rb") as stream:
            return stream.read(MOST_BYTES + 1)  # enough to be refused


def _environment() -> dict[str, str]:
    """What a run gets, and the real home: that is where an agent keeps its login."""
    own = {
        name: value
        for name, value in os.environ.items()
        if is_reserved(name) and not name.startswith(("GIT_", "FLAKEWARDEN_"))
    }
    return inherited(os.environ) | own
