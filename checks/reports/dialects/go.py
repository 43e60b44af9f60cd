"""Go's JUnit XML, as gotestsum and go-junit-report write it, and our record of `go test`."""

import re

from flakewarden.checks.identity.ids import Notation, TestId
from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.dialects.go_deaths import TIMED_OUT, parents_of, settle_death
from flakewarden.checks.reports.dialects.go_sources import TEST_NAME, Sources
from flakewarden.checks.reports.model import Fault, Report, ReportedTest, grouped
from flakewarden.checks.reports.paths import Paths

# As go-junit-report writes them.
_UNFINISHED_NAMES = ("[build failed]", "[setup failed]")
_UNFINISHED_MESSAGES = ("Build error", "Runtime error")

_LOG_ENTRY = re.compile(r"^ +(\S[^:\n]*\.go):(\d{1,9}): ", re.MULTILINE)
_VERDICT = re.compile(r"^(?:PASS|FAIL)$", re.MULTILINE)
# These depend on how the tests were started, and not on what went wrong.
_GO_SAYS = re.compile(r"# |coverage: |-test\.shuffle |exit status \d+$|FAIL\t\S+\t")


class Go(Dialect):
    name = "go"
    in_policy = True
    shows_retries = True

    def wrote(self, report: Report) -> bool:
        # go-junit-report states no version, and numbers its suites.
        return "go.version" in report.properties or (
            all("id" in suite for suite in report.suites)
            and all(
                _is_the_packages(case)
                or (TEST_NAME.match(case.name) and case.suites == (case.classname,))
                for case in report.cases
            )
        )

    def namer(self, report: Report, paths: Paths) -> Namer:
        def name(case: ReportedTest, title: str) -> str:
            # A record keeps there what gotestsum was told to call the package.
            if report.recorded and case.project:
                return Notation.COLONS.join(filter(None, (case.project, title)))
            return by_class(paths, case, title)

        return name

    def accident(self, case: ReportedTest) -> None:
        if case.name in _UNFINISHED_NAMES or case.faults[0].message in _UNFINISHED_MESSAGES:
            case.blame(case.classname)

    def interpret(self, report: Report, paths: Paths) -> None:
        sources = Sources(paths.files, paths.read)
        repeats_all = not report.recorded and _was_repeated(report.cases)
        instant = {one.get("name") for one in report.suites if _took_no_time(one)}
        outputs = {one.get("name"): one.get("system-out", "") for one in report.suites}
        for cases in grouped(report.cases, lambda case: case.suites or case.classname):
            own = [case for case in cases if _is_the_packages(case)]
            tests = [case for case in cases if not case.outside and not _is_the_packages(case)]
            names = (*cases[0].suites[-1:], *(case.classname for case in (*tests, *cases)[:1]))
            folder = next((at for at in map(sources.folder, names) if at is not None), None)
            group = _group(report, (tests or cases)[0])
            died = _settle_package(report, tests, own, group, outputs.get(names[0], ""))
            if names[0] in instant and not any(case.faults for case in cases):
                _list_passes(tests)
            _list_parents(tests, died, sources, folder)
            _find_files(tests, sources, folder)
            for same in grouped(tests, lambda case: case.id):
                if len(same) > 1 and folder is not None and sources.is_shared(folder, same[0].name):
                    _keep_apart(same)
                elif len(same) > 1:
                    _fold(same, is_retried=not repeats_all)

    def names_record(self, report: Report, record: Report) -> None:
        if report.framework != self.name:
            return
        _lend_class_names(report, record)
        # The file fails every test that had begun when gotestsum was stopped.
        ended = {case.id for case in record.cases if case.outcome != "listed"}
        unended = {case.id for case in record.cases} - ended
        for case in report.cases if record.problems else ():
            if case.id in unended:
                case.only_list()


def _is_the_packages(case: ReportedTest) -> bool:
    """Whether it stands for a failure of the package itself. No test can be named TestMain."""
    return bool(case.faults) and (
        case.name in ("TestMain", *_UNFINISHED_NAMES)
        or case.faults[0].message in _UNFINISHED_MESSAGES
    )


def _group(report: Report, case: ReportedTest) -> str:
    """What the identities of a package's tests start with."""
    if report.recorded or not _is_the_packages(case):
        return TestId.parse(case.id).container
    # go-junit-report names a suite after the heading of vet's output.
    return "".join(case.suites[-1:] or case.classname).strip("[]")


def _settle_package(
    report: Report, tests: list[ReportedTest], own: list[ReportedTest], group: str, output: str
) -> set[str]:
    """Gives a subject to each failure that is no test's result. Names the tests that died."""
    culprits, fault = settle_death(tests, own, output)
    for case in culprits:
        if TIMED_OUT in case.faults[0].text:
            report.problems.append(f"{case.id} never ended, and -timeout stopped its package")
        else:
            report.problems.append(f"the process died while running {case.id}")
    if fault:
        own = [ReportedTest(group, "", "failed", faults=(fault,))]
        report.cases += own
    for case in (case for case in own if case.faults):
        lines = _VERDICT.split(case.faults[0].text)[-1].splitlines()
        text = "\n".join(line for line in lines if not _GO_SAYS.match(line)).strip("\n")
        case.faults = (Fault(message="Failed", text=text or "its process exited with a failure"),)
        case.blame(group)
    return {case.name for case in culprits}


def _took_no_time(suite: dict[str, str]) -> bool:
    """No process starts so fast, so Go replayed the package's results from its cache."""
    return bool(re.fullmatch(r"0\.0{6}", suite.get("time", "")))


def _list_passes(tests: list[ReportedTest]) -> None:
    for case in tests:
        if case.outcome == "passed":
            case.only_list()


def _list_parents(
    tests: list[ReportedTest], died: set[str], sources: Sources, folder: str | None
) -> None:
    """Takes the failure from each test that has a failing subtest, and said nothing else."""
    failing = [case for case in tests if case.faults]
    parents = parents_of(failing) - died
    for case in (case for case in failing if case.name in parents):
        if all(
            folder is not None and sources.only_logs(folder, file, int(line))
            for file, line in _LOG_ENTRY.findall(case.faults[0].text)
        ):
            case.only_list()


def _find_files(tests: list[ReportedTest], sources: Sources, folder: str | None) -> None:
    if folder is None:
        return
    for case in tests:
        files = sources.files_of(folder, case.name)
        said = "".join(fault.text for fault in case.faults) if len(files) > 1 else ""
        named = (file for file in files if f"{file.rpartition('/')[2]}:" in said)
        case.file = next(named, files[0] if files else case.file)
        if case.faults and case.file:
            case.line = sources.line_of(case.file, case.name)


def _was_repeated(cases: list[ReportedTest]) -> bool:
    """Whether -count or -cpu ran every test again. gotestsum reruns one only until it passes."""
    tries = grouped((c for c in cases if "/" not in c.name), lambda c: (c.suites, c.id))
    failed_below = {c.id.removesuffix(c.name) + c.name.partition("/")[0] for c in cases if c.faults}
    return any(
        len(same) > 1 and same[0].id not in failed_below and same[0].outcome == "passed"
        for same in tries
    )


def _keep_apart(same: list[ReportedTest]) -> None:
    """For two tests with one name. A record only lists a pass that follows a failure."""
    for case in same if any(case.faults for case in same) else ():
        if case.outcome == "listed":
            case.outcome = "passed"


def _fold(same: list[ReportedTest], *, is_retried: bool) -> None:
    """Makes one result of a test's executions. The others are only listed."""
    faults = tuple(fault for case in same for fault in case.faults)
    results = [case for case in same if case.outcome in ("passed", "failed")] or same[:1]
    kept = results[-1]
    if faults and not (is_retried and kept.outcome == "passed"):
        kept = next(case for case in reversed(same) if case.faults)
        faults = faults[: -len(kept.faults)]
    for case in same:
        if case is not kept:
            case.only_list()
    kept.earlier += faults


def _lend_class_names(report: Report, record: Report) -> None:
    """gotestsum can shorten the names of packages, where our record saw only `go test`."""
    packages = {case.classname for case in record.cases}
    shortened = {}
    for suite, name in {(c.suites[-1], c.classname) for c in report.cases if c.suites}:
        fitting = [one for one in packages if f"/{one}".endswith(f"/{suite}")]
        if name and name not in packages and len(fitting) == 1:
            shortened[fitting[0]] = name
    for case in record.cases if shortened else ():
        if case.classname in shortened:
            case.rename(str(TestId.parse(case.id)._replace(container=shortened[case.classname])))
