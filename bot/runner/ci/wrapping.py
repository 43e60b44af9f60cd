"""`run` and `upload`: from an execution to an upload, and from its answer to an exit code."""

import gc
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.ci.execution import Execution, execute, from_reports
from flakewarden.bot.runner.context import Context, Flags, repository_name
from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.properties import property_table
from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Report, Summary, summarise
from flakewarden.checks.reports.completeness import exit_problem, is_vacuous
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import MAX_FAILURES, Owned, PropertyRun, Upload

if TYPE_CHECKING:
    from flakewarden.checks.redaction import Redactor

_LISTED = 10


def run(command: Sequence[str], patterns: Sequence[str], flags: Flags) -> int:
    try:
        checkout = Checkout.around(Path.cwd())
        checkout.require("HEAD")
    except BadInput as error:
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
    execution = execute(command, patterns, ReportFiles(checkout), meanwhile, properties=redact)
    return _settle(execution, context, flags, redactor())


def upload(patterns: Sequence[str], exit_code: int, flags: Flags) -> int:
    checkout = Checkout.around(Path.cwd())
    context = Context.capture(checkout, flags, os.environ)
    execution = from_reports(patterns, exit_code, ReportFiles(checkout))
    return _settle(execution, context, flags, _redactor(checkout.root, ()))


def _redactor(root: Path, command: Sequence[str]) -> "Redactor":
    from flakewarden.bot.runner.secrets import named_in, redactor_for

    return redactor_for(root, os.environ, named_in(command))


def _load_early(redactor: Callable[[], object]) -> None:
    """Loads what is needed after the tests. While they run, that costs the CI job nothing."""
    import_module("flakewarden.bot.runner.ci.packing")
    if not os.environ.get("FLAKEWARDEN_URL"):
        import_module("flakewarden.bot.runner.ci.base_leases")
    redactor()
    gc.freeze()  # or the collector walks every loaded module again on the way out


def _settle(
    execution: Execution, context: Context | None, flags: Flags, redactor: "Redactor"
) -> int:
    from flakewarden.bot.runner.ci.packing import without_secrets

    results = summarise(execution.reports)
    problems = (*execution.problems, *results.problems)
    if not problems and (problem := exit_problem(execution.exit_code, results)):
        problems = (problem,)
    if len(results.failures) > MAX_FAILURES:
        problems += (f"only the first {MAX_FAILURES:,} failures are uploaded",)
    results = replace(results, problems=problems)
    if vacuous := {one.test for one in execution.properties if not one.examples}:
        skipped = sorted({*results.skipped, *vacuous.intersection(results.passed)})
        passed = tuple(test for test in results.passed if test not in vacuous)
        results = replace(results, passed=passed, skipped=tuple(skipped))
    execution, results = without_secrets(execution, results, redactor)
    _describe(execution, results)
    owned: Sequence[Owned] = ()
    if context:
        try:
            owned = _deliver(execution, results, context, flags, redactor)
        except BadInput as error:
            _say(f"no lease applies: {error}")
    _list([f"owned by {one.owner} until {one.expires_on}: {one.test}" for one in owned])
    return _exit_code(execution, results, {one.test for one in owned}, flags)


def _deliver(
    execution: Execution,
    results: Summary,
    context: Context,
    flags: Flags,
    redactor: "Redactor",
) -> Sequence[Owned]:
    from flakewarden.bot.runner.ci.packing import pack
    from flakewarden.bot.runner.client import Client, NotConfigured

    if context.overruled:
        _say(f"--branch and --pull are ignored: this job is for pull request {context.origin.pull}")
    packed, environ = pack(execution, results, context, flags, redactor), os.environ
    if file := context.uncommitted(execution.reports):
        _say(f"not uploaded: {file} has uncommitted changes, so these are not the commit's results")
        return _owned_in_git(packed, context)
    try:
        client = Client.from_environment(environ)
        receipt = client.upload(repository_name(context.checkout, flags.repo, environ), packed)
    except BadInput as error:
        _say(f"not uploaded: {error}")
        _keep(packed, context, environ)
        # The App knows more than git does, such as which leases are spent.
        return _owned_in_git(packed, context) if isinstance(error, NotConfigured) else ()
    _say(f"{'uploaded' if receipt.new else 'already on record'} as run {receipt.run}")
    _list(receipt.notes)
    return receipt.owned


def _keep(packed: Upload, context: Context, environ: Mapping[str, str]) -> None:
    from flakewarden.bot.runner.ci.packing import leave

    try:
        _say(f"the upload is kept in {leave(packed, context.checkout.root, environ)}")
    except BadInput as error:
        _say(str(error))


def _owned_in_git(packed: Upload, context: Context) -> list[Owned]:
    if not packed.failures:
        return []
    from flakewarden.bot.runner.ci.base_leases import owned_in_git

    found = list(owned_in_git(packed, context, datetime.now(UTC).date()))
    _list([note for note in found if isinstance(note, str)])
    return [one for one in found if isinstance(one, Owned)]


def _exit_code(execution: Execution, results: Summary, owned: set[str], flags: Flags) -> int:
    code = execution.exit_code
    if code == 0:
        if is_vacuous(results) and not flags.shard:
            _say("exit 1: the command exited 0, but no test is known to have run")
            return 1
        if results.problems:
            _say("exit 1: the command exited 0, but its run was incomplete")
            return 1
        if results.failed:
            _say("warning: tests failed, but the command exited 0, and that exit code stands")
        return 0
    unowned = sorted({failure.test for failure in results.failures} - owned)
    if owned and unowned:
        _list([f"not under a lease: {test}" for test in unowned])
    elif owned and results.problems:
        _say(f"exit {code}: leases apply only to a complete run")
    elif results.failed and not unowned:
        _say("exit 0: every failure is under a live lease")
        return 0
    return code


def _describe(execution: Execution, results: Summary) -> None:
    retried = sorted({failure.test for failure in results.failures if failure.retried})
    counts = {"passed": results.passed, "failed": results.failed, "skipped": results.skipped}
    if execution.reports:
        _say(", ".join(f"{len(tests):,} {outcome}" for outcome, tests in counts.items()))
    _describe_properties(execution.properties)
    _list([f"failed, then passed on a retry: {test}" for test in retried])
    _list([f"listed more than once, which may hide a retry: {t}" for t in results.possible_retries])
    _list([f"incomplete: {problem}" for problem in results.problems])
    if blind := [report.name for report in execution.reports if not _shows_retries(report)]:
        _say(f"warning: if the framework retries tests, {blind[0]} may not show the failed tries")


def _shows_retries(report: Report) -> bool:
    if report.recorded and (framework := FRAMEWORKS.get(report.framework)):
        return Ability.SEE_RETRIES in framework.abilities
    # Surefire's reports, the only JUnit files that name their runtime, always show retries.
    return bool(report.runtime) or any(case.earlier for case in report.cases)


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
    # On one line, so that a test's name cannot start a workflow command.
    print(f"flakewarden: {' '.join(line.split())}", file=sys.stderr)
