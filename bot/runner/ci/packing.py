"""Makes the upload for an execution, and keeps it when it cannot be sent."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from flakewarden.bot.runner.ci.execution import Execution
from flakewarden.bot.runner.client import encode
from flakewarden.bot.runner.context import Context, Flags, default_variant, job_instance
from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.checks.bodies.size import size_of_string
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.reports import Summary
from flakewarden.checks.reports.clipping import clip, clip_inputs
from flakewarden.checks.reports.completeness import Standing
from flakewarden.checks.reports.replays import passes_of_old_reports
from flakewarden.checks.runs.upload import (
    MAX_BYTES,
    MAX_FAILURES,
    MAX_INPUT_CHARS,
    MAX_MESSAGE_CHARS,
    MAX_TEXT_CHARS,
    Failure,
    OldReport,
    PropertyRun,
    Upload,
)

_MAX_PROBLEMS = 100
_LEAST_SHARE = 32


def pack(
    execution: Execution,
    results: Summary,
    standing: Standing,
    context: Context,
    flags: Flags,
    redactor: Redactor,
) -> Upload:
    """The upload, from what `without_secrets` gives."""
    frameworks = {report.framework for report in execution.reports}
    variant = flags.variant or default_variant(context.ci.job, _runtimes(execution))
    return Upload(
        commit=context.commit.id,
        tree=context.commit.tree,
        suite=flags.suite,
        variant=redactor.redact_name(variant),
        shard=flags.shard,
        runner=frameworks.pop() if len(frameworks) == 1 else "",
        origin=context.origin,
        ci=context.ci,
        ran_at=execution.ran_at,
        seconds=execution.seconds,
        exit_code=standing.exit_code,
        reports=tuple(report.digest for report in execution.reports),
        problems=tuple(clip(one, MAX_MESSAGE_CHARS) for one in results.problems[:_MAX_PROBLEMS]),
        passed=results.passed,
        skipped=results.skipped,
        listed=results.listed,
        failures=_failures(results.failures[:MAX_FAILURES], context),
        ambiguous=results.ambiguous,
        possible_retries=results.possible_retries,
        properties=_properties(execution.properties),
        old_reports=_old_reports(execution, results, redactor),
        instance="" if flags.variant else job_instance(os.environ, execution.reports),
        whole=standing.whole,
        forgivable=not standing.obstacle,
    )


def _old_reports(
    execution: Execution, results: Summary, redactor: Redactor
) -> tuple[OldReport, ...]:
    began = execution.ran_at if execution.command else None
    if not (old := passes_of_old_reports(execution.reports, began)):
        return ()
    places = {test: place for place, test in enumerate(results.passed)}

    def placed(tests: set[str]) -> tuple[int, ...]:
        names = {test if test in places else redactor.redact_name(test) for test in tests}
        return tuple(sorted(places[test] for test in names if test in places))

    return tuple(OldReport(digest=digest, passed=placed(tests)) for digest, tests in old.items())


def leave(upload: Upload, root: Path, environ: Mapping[str, str]) -> Path:
    """Writes the upload where the workflow's artifact step will find it."""
    ours = root / ".flakewarden"
    folder = ours / "outbox"
    if named := environ.get("FLAKEWARDEN_OUTBOX"):
        folder = Path(named)
    elif temp := environ.get("RUNNER_TEMP"):
        folder = Path(temp, "flakewarden")
    data = encode(upload)
    file = folder / f"{hashlib.sha256(data).hexdigest()}.json.gz"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder.parent == ours:
            (ours / ".gitignore").write_text("*\n")
        partial = file.with_suffix(".part")
        partial.write_bytes(data)
        partial.replace(file)
    except OSError as error:
        raise BadInput(f"cannot keep the upload in {folder}: {error.strerror}") from error
    return folder


def without_secrets(
    execution: Execution, results: Summary, redactor: Redactor
) -> tuple[Execution, Summary]:
    """The results with their secrets masked.

    Before anything is printed or cut. A test's parameter may come from the environment.
    """
    names = [*results.passed, *results.skipped, *results.listed, *results.failed]
    results = replace(
        results,
        failures=tuple(map(redactor.redact_failure, results.failures)),
        problems=tuple(map(redactor.redact, results.problems)),
    )
    hide = redactor.redact_name
    if hide(together := "\n".join(names)) != together:
        # Tests that differ only in a secret now share a name, and count like any others that do.
        shared = {name for name, times in Counter(map(hide, names)).items() if times > 1}
        passed = set(map(hide, results.passed)) - results.failed
        results = replace(
            results,
            passed=tuple(sorted(passed)),
            skipped=tuple(sorted(set(map(hide, results.skipped)) - passed - results.failed)),
            listed=tuple(sorted(set(map(hide, results.listed)) - passed - results.failed)),
            ambiguous=tuple(sorted({*map(hide, results.ambiguous), *shared})),
            possible_retries=tuple(map(hide, results.possible_retries)),
        )
    properties = [replace(one, test=hide(one.test)) for one in execution.properties]
    return replace(execution, properties=properties), results


def _failures(failures: tuple[Failure, ...], context: Context) -> tuple[Failure, ...]:
    if not failures:
        return ()
    blobs = context.checkout.files(context.commit.id, "") if any(f.file for f in failures) else {}
    # When nearly everything fails, shorter texts keep the upload within its limit.
    share = MAX_TEXT_CHARS
    while share > _LEAST_SHARE and sum(_cost(one, share) for one in failures) > MAX_BYTES // 3:
        share //= 2
    return tuple(
        replace(
            failure,
            file=None if re.match(r"/|\.\./|\w:/", failure.file or "") else failure.file,
            blob=blobs.get(failure.file or ""),
            type=clip(failure.type, 200),
            message=clip(failure.message, min(share, MAX_MESSAGE_CHARS)),
            text=clip(failure.text, share),
        )
        for failure in failures
    )


def _cost(failure: Failure, share: int) -> int:
    texts = clip(failure.message, min(share, MAX_MESSAGE_CHARS)), clip(failure.text, share)
    return sum(size_of_string(json.dumps(text).encode()) for text in texts)


def _properties(properties: list[PropertyRun]) -> tuple[PropertyRun, ...]:
    failed = sum(one.counterexample is not None for one in properties)
    share = min(max(MAX_BYTES // 64 // max(failed, 1), 100), MAX_INPUT_CHARS)
    return tuple(
        replace(one, counterexample=clip_inputs(one.counterexample, share)) for one in properties
    )


def _runtimes(execution: Execution) -> list[str]:
    """The runtimes that the tests ran on.

    Where a JUnit file or a crash does not tell, the runtime on PATH is the best guess.
    """
    reports = execution.reports
    silent = {report.framework for report in reports if not report.runtime}
    guessed = [one for one in FRAMEWORKS.values() if one.name in silent]
    toolchains = {one.toolchain for one in (guessed if reports else execution.frameworks)}
    guesses = filter(None, (toolchain.runtime() for toolchain in toolchains))
    return [*(report.runtime for report in reports), *guesses]
