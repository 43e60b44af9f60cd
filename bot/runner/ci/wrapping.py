"""`run` and `upload`: from an execution to an upload, and from its answer to an exit code."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.ci.execution import Execution, execute, from_reports
from flakewarden.bot.runner.ci.windows import as_spelt, in_one_byte
from flakewarden.bot.runner.context import Context, Flags, Unrecorded, must_report
from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import script_in
from flakewarden.bot.runner.properties import property_table
from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.reports import Report, Summary, summarise
from flakewarden.checks.reports.completeness import Standing, is_vacuous, standing_of
from flakewarden.checks.reports.dialects import dialect_of
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import MAX_FAILURES, PropertyRun, Receipt

if TYPE_CHECKING:
    from flakewarden.checks.redaction import Redactor

_LISTED = 10


def run(command: Sequence[str], patterns: Sequence[str], flags: Flags) -> int:
    try:
        checkout = Checkout.around(Path.cwd())
        checkout.require("HEAD")
    except BadInput as error:
        if must_report(flags, os.environ):
            raise Unrecorded(f"no test was started, as none could be recorded: {error}") from error
        _say(f"nothing will be uploaded, and no lease applies: {error}")
        execution = execute(command, patterns, ReportFiles(None), lambda: None)
        return _settle(execution, None, flags, _redactor(Path.cwd(), command))
    context = Context.capture(checkout, flags, os.environ)
    if table := property_table(checkout):
        from flakewarden.bot.runner.properties.corpus import seal_faults

        if faults := seal_faults(checkout, table):
            for line in (*faults, "exit 1: no test was started"):
                _say(line)
            return 1
    redactor = cache(partial(_redactor, checkout.root, command))
    redact = (lambda text: redactor().redact(text)) if table else None
    meanwhile = partial(_load_early, redactor)
    execution = execute(
        command,
        patterns,
        ReportFiles(checkout),
        meanwhile,
        is_leased=lambda so_far: _is_leased(so_far, context, flags, redactor()),
        properties=redact,
    )
    return _settle(execution, context, flags, redactor())


def upload(patterns: Sequence[str], exit_code: int, flags: Flags) -> int:
    checkout = Checkout.around(Path.cwd())
    context = Context.capture(checkout, flags, os.environ)
    execution = from_reports(patterns, in_one_byte(exit_code), ReportFiles(checkout))
    return _settle(execution, context, flags, _redactor(checkout.root, ()))


def _redactor(root: Path, command: Sequence[str]) -> "Redactor":
    from flakewarden.bot.runner.secrets import named_in, redactor_for

    return redactor_for(root, as_spelt(os.environ), named_in(command))


def _load_early(redactor: Callable[[], object]) -> None:
    """Loads what is needed after the tests. While they run, that costs the CI job nothing."""
    import_module("flakewarden.bot.runner.ci.delivery")
    if not os.environ.get("FLAKEWARDEN_URL"):
        import_module("flakewarden.bot.runner.ci.base_leases")
    redactor()


def _is_leased(so_far: Execution, context: Context, flags: Flags, redactor: "Redactor") -> bool:
    """Whether a hook may set aside the failures in its record, so that the command goes on."""
    from flakewarden.bot.runner.ci.delivery import Delivery
    from flakewarden.bot.runner.ci.packing import pack, without_secrets

    so_far, results = without_secrets(so_far, summarise(so_far.reports), redactor)
    if results.problems or not results.failed:
        return False
    packed = pack(so_far, results, Standing(exit_code=1), context, flags, redactor)
    try:
        receipt = Delivery(context, flags.repo, context.uncommitted(so_far.reports)).ask(packed)
    except BadInput:  # it is said once the command has ended
        return False
    return not _unowned(results, receipt)


def _unowned(results: Summary, receipt: Receipt) -> list[str]:
    owned = {one.test for one in receipt.owned} - set(results.ambiguous)
    return sorted({failure.test for failure in results.failures} - owned)


def _settle(
    execution: Execution, context: Context | None, flags: Flags, redactor: "Redactor"
) -> int:
    from flakewarden.bot.runner.ci.delivery import UNANSWERED, Delivery
    from flakewarden.bot.runner.ci.packing import pack, without_secrets

    results, command = summarise(execution.reports), execution.command
    standing = standing_of(
        execution.exit_code, execution.reports, results, command=command, script=script_in(command)
    )
    execution, results = without_secrets(
        execution, _with_problems(execution, results, standing), redactor
    )
    _describe(execution, results)
    receipt = UNANSWERED
    if context:
        if context.overruled:
            pull = context.origin.pull
            _say(f"--branch and --pull are ignored: this job is for pull request {pull}")
        delivery = Delivery(context, flags.repo, context.uncommitted(execution.reports))
        try:
            receipt = delivery.send(
                pack(execution, results, standing, context, flags, redactor), _say
            )
        except Unrecorded as error:
            code = standing.exit_code or 2
            _say(f"exit {code}: the results are lost: {error}")
            return code
        except BadInput as error:
            _say(f"no lease applies: {error}")
    _tell_apart(receipt)
    _list(receipt.notes)
    _list([f"owned by {one.owner} until {one.expires_on}: {one.test}" for one in receipt.owned])
    if standing.exit_code and not (execution.exit_code or receipt.owned):
        _say("exit 1: failures were set aside while the command ran, and no lease is confirmed")
    if standing.exit_code:
        return _after_leases(standing, results, receipt)
    return _after_success(results, flags)


def _tell_apart(receipt: Receipt) -> None:
    if not receipt.triaged:
        return
    from flakewarden.bot.runner.ci.job_log import lines_by_kind, write_summary

    for lines in lines_by_kind(receipt.triaged):
        _list(lines)
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            write_summary(receipt.triaged, file)
        except OSError as error:
            _say(f"the step's summary cannot be written: {error.strerror}")


def _with_problems(execution: Execution, results: Summary, standing: Standing) -> Summary:
    problems = (*execution.problems, *results.problems)
    if not problems and standing.problem:
        problems = (standing.problem,)
    if len(results.failures) > MAX_FAILURES:
        problems += (f"only the first {MAX_FAILURES:,} failures are uploaded",)
    if vacuous := {one.test for one in execution.properties if not one.examples}:
        skipped = sorted({*results.skipped, *vacuous.intersection(results.passed)})
        passed = tuple(test for test in results.passed if test not in vacuous)
        results = replace(results, passed=passed, skipped=tuple(skipped))
    return replace(results, problems=problems)


def _after_success(results: Summary, flags: Flags) -> int:
    if is_vacuous(results) and not flags.shard:
        _say("exit 1: the command exited 0, but no test is known to have run")
        return 1
    if results.problems:
        _say("exit 1: the command exited 0, but its run was incomplete")
        return 1
    if results.failed:
        _say("warning: tests failed, but the command exited 0, and that exit code stands")
    return 0


def _after_leases(standing: Standing, results: Summary, receipt: Receipt) -> int:
    code, unowned = standing.exit_code, _unowned(results, receipt)
    if not receipt.owned:
        return code
    if unowned:
        shared = "several tests share this name, so no lease covers it"
        _list(
            [f"{shared if t in results.ambiguous else 'not under a lease'}: {t}" for t in unowned]
        )
    elif results.problems:
        _say(f"exit {code}: leases apply only to a complete run")
    elif standing.obstacle:
        _say(f"exit {code}: {standing.obstacle}")
    elif not (standing.whole or receipt.whole):
        unasked = "" if receipt.run else ", and only the App knows which tests the suite has"
        _say(f"exit {code}: the report does not show that every test ran{unasked}")
    else:
        _say("exit 0: every failure is under a live lease")
        return 0
    return code


def _describe(execution: Execution, results: Summary) -> None:
    if not all(report.finished for report in execution.reports):
        print(file=sys.stderr)  # it died in the middle of a line
    retried = sorted({failure.test for failure in results.failures if failure.retried})
    passed = [test for test in results.passed if not is_outside(test)]
    counts = {"passed": passed, "failed": results.failed, "skipped": results.skipped}
    if results.listed:
        counts["with no result of their own"] = results.listed
    if execution.reports:
        _say(", ".join(f"{len(tests):,} {outcome}" for outcome, tests in counts.items()))
    _list(execution.unhooked)
    _describe_properties(execution.properties)
    _list([f"failed, then passed on a retry: {test}" for test in retried])
    _list([f"listed more than once, which may hide a retry: {t}" for t in results.possible_retries])
    _list([f"incomplete: {problem}" for problem in results.problems])
    if blind := [report.name for report in execution.reports if not _shows_retries(report)]:
        _say(f"warning: if the framework retries tests, {blind[0]} may not show the failed tries")


def _shows_retries(report: Report) -> bool:
    if report.recorded and (framework := FRAMEWORKS.get(report.framework)):
        return Ability.SEE_RETRIES in framework.abilities
    return (
        report.recorded
        or dialect_of(report).shows_retries
        or any(entry.earlier for entry in report.entries)
    )


def _describe_properties(properties: Sequence[PropertyRun]) -> None:
    if not properties:
        return
    frameworks = ", ".join(sorted({f"{one.framework} {one.version}" for one in properties}))
    examples = sum(one.examples for one in properties)
    _say(f"properties: {len(properties):,}, examples: {examples:,} ({frameworks})")
    failed = [one for one in properties if one.counterexample and one.seed]
    replays = (["flakewarden", "replay", "--test", one.test, "--seed", one.seed] for one in failed)
    _list([f"to replay a failure: {shlex.join(words)}" for words in replays])


def _list(lines: Sequence[str]) -> None:
    for line in lines[:_LISTED]:
        _say(line)
    if len(lines) > _LISTED:
        _say(f"and {len(lines) - _LISTED:,} more")


def _say(line: str) -> None:
    # A test's name must not start a workflow command: `::` opens a line, `##[` stands anywhere.
    print(f"flakewarden: {' '.join(line.split()).replace('##[', '## [')}", file=sys.stderr)
