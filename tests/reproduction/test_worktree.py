"""Nothing that a run does to its worktree reaches the next, however little of it is read again."""

import mmap
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness import inotify, scratch
from flakewarden.bot.runner.harness.worktree import Worktree
from tests.operations.processes import eventually
from tests.project import Project

needs_inotify = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")

PYTHON = f"{shlex.quote(sys.executable)} -S -c"
# It reads first, after which tmpfs does not notice the write.
MAPPED = (
    f"""{PYTHON} 'import mmap; f = open("a/file", "r+"); m = mmap.mmap(f.fileno(), 0); m[0] += 1'"""
)
# Each is done in a folder of its own, which has a/file and a/b/deep.
UNTIDY = [
    "printf other > a/file",
    "cp -p a/file $OUTSIDE/time; printf other > a/file; touch -r $OUTSIDE/time a/file",
    f"""{PYTHON} 'import os; os.truncate("a/file", 1)'""",
    MAPPED,
    "ln a/file $OUTSIDE/link; printf other > $OUTSIDE/link; rm $OUTSIDE/link",
    "ln a/file $OUTSIDE/kept; chmod 700 $OUTSIDE/kept",
    "ln -f a/file a/b/deep",
    "rm a/b/deep",
    "rm -r a",
    "mv a/file a/b/deep",
    "mv a/file $OUTSIDE/moved",
    "mv a elsewhere",
    "mv a $OUTSIDE/folder; mkdir -p a/b; printf other > a/b/deep",
    "mv a $OUTSIDE/away; printf other > $OUTSIDE/away/b/deep; mv $OUTSIDE/away a",
    "mv a $OUTSIDE/target; ln -s $OUTSIDE/target a",
    "rm a/file; mkdir -p a/file/inside",
    "rm -r a/b; touch a/b",
    "chmod +x a/file",
    "chmod 0 a/b a",
    "mkdir -p a/b/c/d; touch a/b/c/d/new; chmod 500 a/b/c/d a/b/c",
    "touch a/b/ignored \"$(printf 'a/new\\nline')\"",
    "mkfifo a/pipe",
    "mkdir -p a/node_modules/made; touch a/node_modules/made/index.js",
    "mkdir a/.git; touch a/.git/HEAD",
    "touch a/pyvenv.cfg; printf other > a/b/deep",
]
FILES = {"a/file": "first", "a/b/deep": "depth"}


@pytest.fixture
def side(tmp_path_factory):
    return tmp_path_factory.mktemp("side")


def worktree(project, folder):
    return Worktree(Checkout(project.root), project.git("rev-parse", "HEAD"), folder)


def run(command, folder, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(["sh", "-ec", command], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def contents(root):
    return {
        str(path.relative_to(root)): (
            path.lstat().st_mode,
            path.is_file() and (path.stat().st_nlink, path.read_bytes()),
        )
        for path in (root, *root.rglob("*"))
        if path.name != ".git" or path.is_dir()
    }


def folders_read(tree, monkeypatch):
    read, scandir = [], os.scandir
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", lambda path: read.append(path) or scandir(path))
        tree.changes()
    return sorted(str(Path(path).relative_to(tree.root)) for path in read)


@pytest.fixture(params=["/var/tmp", *["/dev/shm"] * (sys.platform == "linux")])
def disk(request):
    """A folder on a disk, or on tmpfs."""
    with tempfile.TemporaryDirectory(dir=request.param) as folder:
        yield Path(folder).resolve()


@pytest.mark.parametrize("watches", [10**6, 40, 0], ids=["watched", "too-few-watches", "none"])
def test_whatever_a_run_does_is_undone(project, side, disk, monkeypatch, watches):
    monkeypatch.setattr(inotify, "_half_of", lambda limit: watches)
    files = {f"{n}/{path}": text for n in range(len(UNTIDY)) for path, text in FILES.items()}
    project.commit(files | {".gitignore": "ignored"})
    # A second worktree says what is right, since to read the first would count as touching it.
    with worktree(project, disk) as tree, worktree(project, side) as right:
        for _ in range(2):
            outside = Path(tempfile.mkdtemp(dir=disk))
            for number, command in enumerate(UNTIDY):
                run(command, tree.root / str(number), OUTSIDE=outside)
            tree.restore()
            assert contents(tree.root) == contents(right.root)
            assert (outside / "target/b/deep").exists()


def test_submodules_packages_and_what_the_set_up_built_are_put_back(project, side, tmp_path):
    Project(tmp_path / "library").commit(FILES)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib")
    project.commit({"fixtures/node_modules/tracked/index.js": "first"})
    untidy = """
        for file in lib/a/file built/file fixtures/node_modules/tracked/index.js; do
            printf other > $file
        done
        touch lib/new node_modules/.cache; rm lib/.git .git; chmod 500 .
    """
    with worktree(project, side) as tree:
        run("mkdir -p built node_modules/installed; printf first > built/file", tree.root)
        tree.keep()
        before = contents(tree.root)
        run(untidy, tree.root)
        tree.restore()
        assert contents(tree.root) == before


def test_what_a_runs_git_did_is_undone(project, side):
    head = project.commit(FILES)
    with worktree(project, side) as tree:
        lock = "touch $(git rev-parse --git-path index.lock)"
        run(f"git rm a/file; git commit -m Gone; git rm --cached a/b/deep; {lock}", tree.root)
        tree.restore()
        assert run("git rev-parse HEAD; git status --porcelain", tree.root) == f"{head}\n"


def test_a_git_hooks_variables_lead_to_no_change_in_the_checkout(project, side, monkeypatch):
    project.commit(FILES)
    project.write({"a/file": "staged"})
    project.git("add", ".")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.root))
    with worktree(project, side) as tree:
        (tree.root / "a/file").unlink()
        tree.restore()
        assert (tree.root / "a/file").read_text() == "first"
    assert project.git("status", "--porcelain") == "M  a/file"


def test_a_module_that_a_run_rewrote_does_not_live_on_compiled(project, side):
    project.commit({"settings.py": "x = 1"})
    # As when the run and the restoring fall into one second.
    load = f"touch -t 202001010000 settings.py; {PYTHON} 'import settings; print(settings.x)'"
    with worktree(project, side) as tree:
        rewrite = f"printf 'x = 2' > settings.py; {load}"
        assert run(rewrite, tree.root, PYTHONDONTWRITEBYTECODE="") == "2\n"
        tree.restore()
        assert run(load, tree.root) == "1\n"


@needs_inotify
def test_only_the_folders_that_were_touched_are_read(project, side, monkeypatch):
    project.commit(FILES | {"c/file": "first"})
    with worktree(project, side) as tree:
        run("cat a/b/deep; touch new", tree.root)
        assert folders_read(tree, monkeypatch) == [".", "a/b"]


@needs_inotify
def test_a_write_is_undone_though_its_notice_was_lost(project, side):
    project.commit(FILES | {"busy/one": "", "busy/two": ""})
    with worktree(project, side) as tree:
        # In turn, since the queue merges like neighbours.
        for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
            os.utime(f"{tree.root}/busy/{'one' if number % 2 else 'two'}")
        (tree.root / "a/file").write_text("other")
        tree.restore()
        assert (tree.root / "a/file").read_text() == "first"


def test_a_write_through_memory_that_a_service_keeps_mapped_is_undone(project, side):
    project.commit(FILES)
    with worktree(project, side) as tree, (tree.root / "a/file").open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as memory:
            tree.keep()
            memory[:] = b"other"
            tree.restore()
        assert (tree.root / "a/file").read_text() == "first"


@pytest.fixture
def removers(monkeypatch):
    """Has every scratch folder count as large, and its remover wait for a signal."""
    started, start = [], scratch._start_apart

    def held(command, stdin):
        if stdin == subprocess.PIPE:
            return start(command, stdin)
        started.append(start(["sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command], stdin))
        eventually(lambda: psutil.Process(started[-1].pid).status() == psutil.STATUS_STOPPED)
        return started[-1]

    monkeypatch.setattr(scratch, "_MOST_TO_WAIT_FOR", 1)
    monkeypatch.setattr(scratch, "_start_apart", held)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    yield started
    for remover in started:
        remover.kill()


@pytest.mark.parametrize("fate", [signal.SIGCONT, signal.SIGKILL], ids=["finishes", "is-killed"])
def test_a_large_folder_is_deleted_afterwards_or_else_by_the_next(
    door, removers, monkeypatch, fate
):
    door.commit(FILES)
    checkout = Checkout(door.root)
    with scratch.scratch_folder(door.temp, checkout) as first, worktree(door, first.folder) as tree:
        run("chmod 0 a/b a", tree.root)
    monkeypatch.setattr(scratch, "_MOST_TO_WAIT_FOR", 100)
    assert len(door.git("worktree", "list").splitlines()) == 1
    with scratch.scratch_folder(door.temp, checkout):
        assert first.folder.exists()  # the next does not wait for it

    removers[0].send_signal(fate)
    removers[0].wait()

    assert door.is_clean() == (fate == signal.SIGCONT)
    with scratch.scratch_folder(door.temp, checkout):
        assert not first.folder.exists()


def test_an_actions_job_deletes_a_large_folder_before_it_ends(door, removers, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    door.commit(FILES)
    with scratch.scratch_folder(door.temp, Checkout(door.root)) as one, worktree(door, one.folder):
        assert not door.is_clean()
    assert door.is_clean()
