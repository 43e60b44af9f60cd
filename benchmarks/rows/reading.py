"""Reading a large pytest report, beside junitparser.

Flakewarden names every test, sums up the outcomes and signs each failure. junitparser loads the
file, and gives each case's name and result. They take turns, each time in a new process.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from benchmarks.result import Result

NAME = "reading"

_CASES = 100_000
_FAILURES = 1_000
_CASES_A_FILE = 50
_PAIRS = 9
_READERS = ("flakewarden", "junitparser")
_MESSAGE = "AssertionError: assert 'pending-{n}' == 'paid-{n}'\n  \n  - paid-{n}\n  + pending-{n}"
_TRACE = """\
self = <{module}.TestOrders object at 0x7f3a{n:08x}>
tmp_path = PosixPath('/tmp/pytest-of-runner/pytest-0/{name}0')

    def {name}(self, tmp_path):
        shop = Shop(tmp_path / "orders.db")
        order = shop.place(customer="c-{n}", items=3)
        shop.pay(order)
>       expect_state(order, "paid-{n}")

{file}:{line}: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

order = Order(id={n}, placed='2026-03-01T12:00:00Z'), state = 'paid-{n}'

    def expect_state(order, state):
>       assert order.state == state
E       AssertionError: assert 'pending-{n}' == 'paid-{n}'
E         
E         - paid-{n}
E         + pending-{n}

tests/expectations.py:14: AssertionError"""  # noqa: W291 (as pytest writes it)


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as name:
        report = Path(name, "junit.xml")
        _write_report(report)
        turns = [_READERS[:: -1 if pair % 2 else 1] for pair in range(_PAIRS)]
        pairs = [{reader: _read(reader, report) for reader in turn} for turn in turns]

    def compared(what: str, figure: str, unit: str, at_most: float | None) -> Result:
        ours, theirs = ([pair[reader][figure] for pair in pairs] for reader in _READERS)
        return Result(
            what=f"{what}, against junitparser {version('junitparser')}",
            value=statistics.median(a / b for a, b in zip(ours, theirs, strict=True)),
            unit="x",
            at_most=at_most,
            detail=f"{statistics.median(ours):.3g} {unit} against "
            f"{statistics.median(theirs):.3g} {unit}, medians of {_PAIRS} pairs",
        )

    return [
        compared(f"time to read {_CASES:,} cases and sign {_FAILURES:,}", "seconds", "s", 0.8),
        compared("memory that the reading adds", "added", "MiB", 0.5),
        compared("peak memory of the process, with Python and imports", "peak", "MiB", None),
    ]


def _read(reader: str, report: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.rows._readers", reader, str(report)]
    figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if (counts := figures.pop("counts")) != [_CASES, _FAILURES]:
        raise RuntimeError(f"{reader} counted {counts} cases and failures")
    return dict(figures)


def _write_report(path: Path) -> None:
    with path.open("w") as report:
        report.write('<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests">')
        report.write(f'<testsuite name="pytest" failures="{_FAILURES}" tests="{_CASES}">')
        report.writelines(map(_case, range(_CASES)))
        report.write("</testsuite></testsuites>")


def _case(n: int) -> str:
    number, place = divmod(n, _CASES_A_FILE)
    module, name = f"tests.area_{number // 40}.test_orders_{number}", f"test_order_{n}_is_paid"
    start = f'<testcase classname="{module}.TestOrders" name="{name}" time="0.{n % 997:03}"'
    if n % (_CASES // _FAILURES):
        return f"{start} />"
    file = f"{module.replace('.', '/')}.py"
    trace = _TRACE.format(n=n, module=module, name=name, file=file, line=10 * place + 9)
    message = quoteattr(_MESSAGE.format(n=n))
    return f"{start}><failure message={message}>{escape(trace)}</failure></testcase>"
