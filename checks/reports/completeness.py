"""Whether there is evidence that failing tests are all that went wrong with a command."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from flakewarden.checks.reports.dialects import dialect_of
from flakewarden.checks.reports.model import Report
from flakewarden.checks.reports.results import Summary


@dataclass(frozen=True, kw_only=True)
class Standing:
    """What a command's exit code and reports leave for leases to settle."""

    exit_code: int  # as it would be with no lease
    problem: str | None = None  # how the exit code says more than the reports do
    obstacle: str | None = None  # why no lease can make it 0, though the run may be complete
    whole: bool = True  # without this, only the suite's known inventory shows that every test ran


def standing_of(
    exit_code: int,
    reports: Sequence[Report],
    results: Summary,
    *,
    command: Sequence[str],
    script: str | None,
) -> Standing:
    """`script` is the word by which the command runs steps that we cannot see."""
    if exit_code == 0:
        return Standing(exit_code=int(any(report.set_aside for report in reports)))
    failing = [one for one in reports if not one.set_aside and one.failing]
    if not failing:
        why = (
            "apart from its leased tests" if results.failed else "but no test in its reports failed"
        )
        return Standing(exit_code=exit_code, problem=f"the command exited {exit_code}, {why}")
    if any(report.recorded for report in reports):
        obstacle = "the framework did not set these failures aside, so it or its command failed"
        return Standing(exit_code=exit_code, obstacle=obstacle)
    whole = all(report.whole for report in reports)
    if script:
        obstacle = (
            f"`{script}` may have stopped at the tests, or failed in another step too;"
            " put `flakewarden run` around the test framework itself"
        )
        return Standing(exit_code=exit_code, obstacle=obstacle, whole=whole)
    dialects = dict.fromkeys(map(dialect_of, failing))
    failed = sum(case.outcome == "failed" for report in failing for case in report.entries)
    if exit_code not in (codes := [dialect.exit_code(failed, command) for dialect in dialects]):
        problem = f"the command exited {exit_code}, and its failing tests alone give {codes[0]}"
        return Standing(exit_code=exit_code, problem=problem)
    other_work = (dialect.other_work(command) for dialect in dialects if command)
    obstacles = chain(other_work, (report.obstacle for report in reports))
    return Standing(exit_code=exit_code, obstacle=next(filter(None, obstacles), None), whole=whole)


def is_vacuous(results: Summary) -> bool:
    return not (results.passed or results.failures or results.listed)
