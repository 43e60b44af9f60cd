"""Input past a limit is refused by a process that has too little memory to hold it."""

import gzip
import struct
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT

CAP = 768 * 2**20
CAPPED = """
import itertools, resource, sys
from pathlib import Path
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import read_junit
from flakewarden.checks.bodies.body import Body, gunzip
from flakewarden.checks.intake.outbox import uploads_in

resource.setrlimit(resource.RLIMIT_DATA, ({cap}, {cap}))
load = lambda name: Path(name).read_bytes()
endless = lambda part: read_junit(itertools.chain([b"<testsuite>"], itertools.repeat(part)), "x")
try:
    {call}
except BadInput as error:
    print(error)
"""


@pytest.fixture(scope="module")
def bombs(tmp_path_factory):
    """A gibibyte of zeros: gzipped, zipped, and zipped under a false size."""
    folder = tmp_path_factory.mktemp("bombs")
    with (
        zipfile.ZipFile(folder / "zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("a.json.gz", "w") as zipped,
        gzip.open(folder / "gzip", "wb", compresslevel=1) as gzipped,
    ):
        for _ in range(64):
            zipped.write(bytes(2**24))
            gzipped.write(bytes(2**24))
    lying = bytearray((folder / "zip").read_bytes())
    struct.pack_into("<I", lying, lying.rindex(b"PK\x01\x02") + 24, 100)
    (folder / "lying").write_bytes(lying)
    with zipfile.ZipFile(folder / "bzip2", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.json.gz", b"x")
    return folder


def test_each_is_refused_by_its_cause(bombs):
    calls = {
        f"Body.checked(lambda: gunzip([load({str(bombs / 'gzip')!r})]))": "over 128 MiB",
        f"uploads_in(load({str(bombs / 'zip')!r}))": "over 64 MiB once unpacked",
        f"uploads_in(load({str(bombs / 'lying')!r}))[0]()": "not a readable zip",
        f"uploads_in(load({str(bombs / 'bzip2')!r}))[0]()": "neither stored nor deflated",
        "endless(b'<testsuite>' * 1000)": "nested more than 100 deep",
        "endless(b'<testcase/>' * 10_000)": "limit of 1,000,000 test cases",
        "endless(b' ' * 2**20)": "larger than the limit of 256 MiB",
    }
    for call, cause in calls.items():
        command = [sys.executable, "-c", CAPPED.format(cap=CAP, call=call)]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        assert cause in done.stdout, (call, done.stderr[-500:])
