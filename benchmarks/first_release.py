"""The `history` row's site as the first release serves it, from this repository's own history."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.serving import ROOT

COMMIT = "674a90c"
# It runs with that release's modules and locked packages, and takes a sample for each line.
_SAMPLER = """
import sys
from benchmarks import past
from benchmarks.rows import history

with history._site(int(sys.argv[1])) as site:
    more = range(history.FLAKES, int(sys.argv[2]))
    past.write_flakes(site.app.ledger_url, site.repo.id, history.TESTS, history.SUSPECTS, more)
    for _ in sys.stdin:
        print(site.sample(), flush=True)
"""


@contextmanager
def sampling(runs: int, flakes: int) -> Iterator[Callable[[], float]]:
    """Gives a call that times one upload, to its Check Run."""
    with tempfile.TemporaryDirectory() as folder:
        tree = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
        install = ["sync", "--locked", "--quiet", "--no-active", "--python", sys.executable]
        subprocess.run([os.environ.get("UV", "uv"), *install], cwd=folder, check=True)
        python, pipe = f"{folder}/.venv/bin/python", subprocess.PIPE
        command = [python, "-c", _SAMPLER, str(runs), str(flakes)]
        with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as child:

            def sample() -> float:
                print(file=child.stdin, flush=True)
                return float(child.stdout.readline())

            sample()
            yield sample
