"""Gives a test one name in every run, though the framework's has noise in it."""

from collections.abc import Callable, Set

from flakewarden.checks.identity.noise import masked, may_hold_noise, noise_in
from flakewarden.checks.reports.model import Report

_AT_ONCE = 500


def mask_names(report: Report, now: float, in_source: Callable[[Set[str]], Set[str]]) -> None:
    """`in_source` gives those of some texts that a file of the repository holds."""
    entries = report.entries
    batches = (entries[at : at + _AT_ONCE] for at in range(0, len(entries), _AT_ONCE))
    likely = (b for b in batches if may_hold_noise(" ".join([e.id + e.followers for e in b])))
    tests = (test for batch in likely for entry in batch for test in entry.ids)
    noisy = {test: found for test in tests if (found := [*noise_in(test, now)])}
    if noise := {text for found in noisy.values() for text in found}:
        noise -= in_source(noise)
    for case in report.cases if noise else ():
        if case.id in noisy:
            case.rename(masked(case.id, noise))
