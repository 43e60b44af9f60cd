"""Reads one report in a process of its own: `python -m benchmarks.rows._readers READER FILE`.

Each reader imports only what it needs, and then gives the function that is timed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

Reader = Callable[[Path], tuple[int, int]]  # counts the cases and the failures


def flakewarden() -> Reader:
    from flakewarden.bot.runner.report_files import ReportFiles
    from flakewarden.checks.reports import summarise
    from flakewarden.checks.signatures import sign

    def read(file: Path) -> tuple[int, int]:
        results = summarise([ReportFiles(None).read(file)])
        signatures = [sign(failure) for failure in results.failures]
        return len(results.passed) + len(results.failed), len(signatures)

    return read


def junitparser() -> Reader:
    sys.modules["lxml"] = None  # it would take that if it were installed, and need more memory
    from junitparser import JUnitXml

    def read(file: Path) -> tuple[int, int]:
        cases, failures = 0, []
        for suite in JUnitXml.fromfile(str(file)):
            for case in suite:
                cases += 1
                test = case.classname, case.name
                failures += [(test, result.message, result.text) for result in case.result]
        return cases, len(failures)

    return read


def _peak_mib() -> float:
    """From Linux's own count, since `ru_maxrss` starts at that of the process that forked us."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 2**10


if __name__ == "__main__":
    reader = {"flakewarden": flakewarden, "junitparser": junitparser}[sys.argv[1]]()
    loaded, started = _peak_mib(), time.perf_counter()
    counts = reader(Path(sys.argv[2]))
    seconds, peak = time.perf_counter() - started, _peak_mib()
    print(json.dumps({"counts": counts, "seconds": seconds, "added": peak - loaded, "peak": peak}))
