"""A real PostgreSQL of the tests' own, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest


def programs():
    """Debian keeps them off PATH."""
    on_path = [Path(found).resolve()] if (found := shutil.which("pg_ctl")) else []
    known = [*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), reverse=True)]
    return next((one.parent for one in known if one.with_name("postgres").exists()), None)


class Postgres:
    def __init__(self, folder, durable):
        self._folder = folder
        self._durable = durable
        self._numbers = itertools.count(1)
        # PostgreSQL refuses to run as root.
        self._user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._call("initdb", "--no-sync", "-U", "ada", "-A", "trust", "-E", "UTF8", "--locale=C")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        # Without fsync only a crash of the machine loses a commit. With this, one of the server.
        options += "" if self._durable else " -c synchronous_commit=off"
        self._call("pg_ctl", "start", "--log", "log", "--options", options)

    def stop(self):
        """As a crash would: no checkpoint, and no word to any client."""
        self._call("pg_ctl", "stop", "--mode", "immediate")

    @property
    def running(self):
        return (self._folder / "data" / "postmaster.pid").exists()

    def database(self, scheme="postgresql"):
        """The URL of a new, empty one."""
        name, server = f"ledger{next(self._numbers)}", f"ada@127.0.0.1:{self._port}"
        with psycopg.connect(f"postgresql://{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{scheme}://{server}/{name}"

    def _call(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, **self._user)
        assert done.returncode == 0, done.stderr.decode()


@contextmanager
def running_postgres(*, durable=False):
    if programs() is None:
        pytest.skip("needs PostgreSQL's server programs (on Debian, the package postgresql)")
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(Path(folder), durable)
        server.start()
        try:
            yield server
        finally:
            if server.running:
                server.stop()
