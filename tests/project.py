"""A user's git checkout, in which the real command line runs."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path


class Project:
    def __init__(self, root):
        self.root = root
        self.python = sys.executable  # Flakewarden's. The project's tests always run on ours.
        root.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")

    def git(self, *arguments):
        done = subprocess.run(
            ["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True
        )
        return done.stdout.strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(textwrap.dedent(content), encoding="utf-8")

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def environment(self, extra=None):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        # Or the project's pytest would take itself for one of our workers.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_XDIST_")}
        return {**inherited, "PATH": path, **(extra or {})}

    def flakewarden(self, *arguments, env=None, cwd=None):
        return subprocess.run(
            [self.python, "-P", "-m", "flakewarden", *map(str, arguments)],
            cwd=cwd or self.root,
            env=self.environment(env),
            capture_output=True,
            text=True,
        )

    def shell(self, line):
        options = {"cwd": self.root, "env": self.environment(), "capture_output": True}
        return subprocess.run(line, shell=True, text=True, **options)
