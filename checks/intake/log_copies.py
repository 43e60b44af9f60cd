"""What of an upload goes into its job's log, which a re-run leaves when it erases the artifacts."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.intake.log_lines import MAX_COPY_BYTES, Copy, fits
from flakewarden.checks.runs.upload import Failure, Upload

_SHORT = "its results are too large for its job's log, which holds only the failures"
_PIECE = 2**18


def copy_of(upload: Upload) -> Copy | None:
    """The whole upload if that fits. Or else its failures, and None if it has none.

    Failures lose their texts before any loses its name. A text is never cut, since that would
    make it another failure.
    """
    if whole := _packed(upload):
        return whole
    if not (upload.failures or upload.exit_code):
        return None
    by_test = defaultdict(list)
    for failure in upload.failures:
        by_test[failure.test].append(failure)
    # A group's own failure first: without it, the group would seem to have passed.
    failing = sorted(by_test.values(), key=lambda tries: not is_outside(tries[0].test))

    def short(named: int, told: int) -> Copy | None:
        return _packed(_short(upload, failing[:named], told), left_out=len(failing) - named)

    return (
        _most(len(failing), lambda told: short(len(failing), told))
        or _most(len(failing), lambda named: short(named, 0))
        or Copy(b"", left_out=len(failing))
    )


def _most(count: int, copy_with: Callable[[int], Copy | None]) -> Copy | None:
    """The first copy that fits, as the count is halved down to 0."""
    halved = (count >> times for times in range(count.bit_length() + 1))
    return next(filter(None, map(copy_with, halved)), None) if copy_with(0) else None


def _short(upload: Upload, failing: Sequence[list[Failure]], told: int) -> Upload:
    """The upload as an incomplete run of these tests, of which the first `told` keep their texts.

    It is still the same run to the ledger, and says nothing of any other test.
    """
    failures = [failure for tries in failing[:told] for failure in tries]
    with_text = {failure.test for failure in failures}
    failures += [
        replace(failure, type="", message="", text="")
        for tries in failing[told:]
        for failure in tries
    ]
    named = {failure.test for failure in failures}
    return replace(
        upload,
        failures=tuple(failures),
        passed=tuple(test for test in upload.passed if test in named),
        skipped=(),
        listed=(),
        ambiguous=tuple(test for test in upload.ambiguous if test in named),
        possible_retries=(),
        properties=tuple(one for one in upload.properties if one.test in with_text),
        old_reports=(),
        problems=(*upload.problems[:1], _SHORT),
        whole=False,
    )


def _packed(upload: Upload, left_out: int = 0) -> Copy | None:
    """The upload as a copy. It gives up as soon as that is too large."""
    plain, packer, packed = json.dumps(upload, default=vars), zlib.compressobj(wbits=31), b""
    for at in range(0, len(plain), _PIECE):
        packed += packer.compress(plain[at : at + _PIECE].encode())
        if len(packed) > MAX_COPY_BYTES:
            return None
    copy = Copy(packed + packer.flush(), left_out)
    return copy if fits(copy) else None
