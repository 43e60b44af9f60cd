"""JUnit XML from any producer. Elements are counted, since the headers' totals are often wrong."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from xml.parsers import expat

from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports.dialects import producer
from flakewarden.checks.reports.followers import alike_in
from flakewarden.checks.reports.model import BEFORE_NAME, Fault, Report, ReportedTest, number_in
from flakewarden.checks.runs.upload import MAX_TESTS

MAX_REPORT_BYTES = 256 * 2**20
MAX_TAG_BYTES = 16 * 2**20  # expat reads an unfinished tag again with every chunk
MAX_DEPTH = 100
MAX_FAULTS = 10_000  # of one case, or in none

_LONGEST_SECONDS = 7 * 86_400
_PROPERTIES_KEPT = 1_000
_OUTPUT_KEPT = 2**14  # characters of a suite's own output
_LAST_TRY = frozenset({"failure", "error"})
_EARLIER_TRY = frozenset({"flakyFailure", "flakyError", "rerunFailure", "rerunError"})
_NOT_RUN = frozenset({"disabled", "notrun", "skipped"})


def read_junit(chunks: Iterable[bytes], name: str) -> Report:
    """Reads a report piece by piece. `name` is what a refusal calls it."""
    try:
        return _Reader(name).read(chunks)
    except expat.ExpatError as error:
        raise BadInput(f"{name}: not well-formed XML: {error}") from error
    except (ValueError, LookupError) as error:  # ours, or an encoding that expat lacks
        raise BadInput(f"{name}: {error}") from error


def check_size(size: int, name: str) -> None:
    if size > MAX_REPORT_BYTES:
        raise BadInput(f"{name}: larger than the limit of {MAX_REPORT_BYTES >> 20} MiB")


def seconds_of(report: Report) -> float:
    """How long a report says that its tests took. 0 if it does not say, or says nonsense."""
    try:
        # Suites may nest, but a producer that nests them gives a total.
        timed = [report.root] if "time" in report.root else report.suites
        seconds = sum(float(one.get("time", "0").replace(",", "")) for one in timed)
    except ValueError:
        return 0
    return seconds if 0 < seconds < _LONGEST_SECONDS else 0


class _Reader:
    def __init__(self, name: str) -> None:
        self.report = Report(name, "")
        self.open: list[str] = []
        self.suites: list[dict[str, str]] = []
        self.suite_names: tuple[str, ...] = ()
        self.cases: list[ReportedTest] = []  # those still open
        self.count = 0  # of the cases
        self.time, self.place = "", -1  # of the case that began last
        self.fault: dict[str, str] = {}
        self.fault_depth = 0
        self.text: list[str] = []
        self.shared: dict[str, str] = {}  # one copy of each class name and file name

        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._doctype
        self.parser.StartElementHandler = self._start_root
        self.parser.EndElementHandler = self._end
        self.parser.CommentHandler = lambda text: self.report.comments.append(text.strip()[:1_000])

    def read(self, chunks: Iterable[bytes]) -> Report:
        digest, size = hashlib.sha256(), 0
        for chunk in chunks:
            check_size(size + len(chunk), self.report.name)
            digest.update(chunk)
            self._parse(chunk, size)
            size += len(chunk)
            if size - self.parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise ValueError(f"one tag is larger than the limit of {MAX_TAG_BYTES >> 20} MiB")
        if not size:
            raise ValueError("the file is empty; did the test framework stop before writing it?")
        self.parser.Parse(b"", True)
        del self.parser  # it refers back to us, so its buffer would wait for the collector
        self.report.digest = digest.hexdigest()
        self.report.framework = producer(self.report)
        return self.report

    def _parse(self, chunk: bytes, place: int) -> None:
        """`place` is the chunk's in the file."""
        parser, done = self.parser, 0
        for alike in alike_in(chunk):
            parser.Parse(chunk[done : alike.followers_start], False)
            done = alike.followers_start
            if self.place != place + alike.start:
                break  # it is quoted text, which expat may read again with every piece
            entry = self.report.entries[-1]
            if entry.outcome == "passed" and not (self.cases or parser.CharacterDataHandler):
                parser.Parse(alike.blanked, False)
                entry.followers, done = alike.followers, done + len(alike.blanked)
                self._count(alike.followers.count(BEFORE_NAME))
        parser.Parse(chunk[done:], False)

    def _count(self, cases: int) -> None:
        self.count += cases
        if self.count > MAX_TESTS:
            raise ValueError(f"more than the limit of {MAX_TESTS:,} test cases")

    def _doctype(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
        if subset:
            raise ValueError("its DOCTYPE declares entities or defaults, which no report needs")

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag not in ("testsuites", "testsuite"):
            raise ValueError(f"not JUnit XML: it starts with <{tag[:40]}>, not <testsuites>")
        self.report.root = attributes
        self.parser.StartElementHandler = self._start
        self._start(tag, attributes)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.open.append(tag)
        if len(self.open) > MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep")
        if self.fault_depth:
            if tag in ("system-out", "system-err"):
                self.parser.CharacterDataHandler = None
        elif tag == "testcase":
            self._start_case(attributes)
        elif tag == "testsuite":
            self._start_suite(attributes)
        elif tag in _LAST_TRY or tag in _EARLIER_TRY:
            self.fault, self.fault_depth = attributes, len(self.open)
            self.parser.CharacterDataHandler = self.text.append
        elif tag == "skipped" and self.open[-2] == "testcase" and not self.cases[-1].faults:
            self.cases[-1].outcome = "skipped"
            self.cases[-1].skipped_as = attributes.get("type", "")
        elif tag == "system-out" and self.open[-2] == "testsuite":
            self.parser.CharacterDataHandler = self._note_output
        elif tag == "property":
            self._note_property(attributes.get("name", ""), attributes.get("value", ""))

    def _start_suite(self, attributes: dict[str, str]) -> None:
        if len(self.report.suites) == MAX_TESTS:
            raise ValueError(f"more than the limit of {MAX_TESTS:,} test suites")
        self.report.suites.append(attributes)
        self.suites.append(attributes)
        self.suite_names += (attributes.get("name", ""),)

    def _note_output(self, text: str) -> None:
        if len(kept := self.suites[-1].get("system-out", "")) < _OUTPUT_KEPT:
            self.suites[-1]["system-out"] = kept + text

    def _note_property(self, name: str, value: str) -> None:
        if len(self.report.properties) < _PROPERTIES_KEPT:
            self.report.properties.add(name)
        if name == "java.specification.version":
            self.report.runtime = f"java{value}"

    def _start_case(self, attributes: dict[str, str]) -> None:
        self._count(1)
        suite = self.suites[-1] if self.suites else {}
        classname, line = attributes.get("classname", ""), attributes.get("line", "")
        file = attributes.get("file") or suite.get("file")
        case = ReportedTest(
            self.shared.setdefault(classname, classname),
            attributes.get("name", ""),
            "skipped" if attributes.get("status") in _NOT_RUN else "passed",
            self.shared.setdefault(file, file) if file else None,
            number_in(line) if line else None,
            self.suite_names,
            suite.get("hostname", ""),
        )
        self.time, self.place = attributes.get("time", ""), self.parser.CurrentByteIndex
        self.cases.append(case)
        self.report.entries.append(case)

    def _end(self, tag: str) -> None:
        self.open.pop()
        if self.fault_depth:
            if len(self.open) < self.fault_depth:
                self._end_fault(tag)
            else:
                self.parser.CharacterDataHandler = self.text.append
        elif tag == "system-out":
            self.parser.CharacterDataHandler = None
        elif tag == "testcase":
            self.cases.pop()
        elif tag == "testsuite":
            self.suites.pop()
            self.suite_names = self.suite_names[:-1]

    def _end_fault(self, tag: str) -> None:
        text = "".join(self.text).strip("\n").rstrip()
        fault = Fault(self.fault.get("type", ""), self.fault.get("message", ""), text)
        self.parser.CharacterDataHandler = None
        self.text.clear()
        self.fault_depth = 0
        if self.open[-1] != "testcase":
            if len(self.report.strays) == MAX_FAULTS:
                raise ValueError(f"more than the limit of {MAX_FAULTS:,} errors outside test cases")
            stray = ReportedTest("", "", "failed", suites=self.suite_names, faults=(fault,))
            self.report.strays.append(stray)
            return
        case = self.cases[-1]
        if len(case.faults) + len(case.earlier) == MAX_FAULTS:
            raise ValueError(f"one test case has more than the limit of {MAX_FAULTS:,} failures")
        if tag in _LAST_TRY:
            case.outcome = "failed"
            case.faults += (fault,)
            with suppress(ValueError):
                case.seconds = float(self.time)
        else:
            case.earlier += (fault,)
