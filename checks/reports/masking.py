"""Gives a test one name in every run, though the framework's has noise in it."""

from collections.abc import Callable, Set

from flakewarden.checks.identity.noise import masked, may_hold_noise, noise_in
from flakewarden.checks.reports.model import Report

_AT_ONCE = 500


def mask_names(report: Report, now: float, in_source: Callable[[Set[str]], Set[str]]) -> None:
    """`in_source` gives those of some texts that a file of the repository holds."""
    batches = (report.cases[at : at + _AT_ONCE] for at in range(0, len(report.cases), _AT_ONCE))
    likely = (one for one in batches if may_hold_noise(" ".join([case.id for case in one])))
    noisy = [
        (case, found) for one in likely for case in one if (found := [*noise_in(case.id, now)])
    ]
    if noise := {text for _, found in noisy for text in found}:
        noise -= in_source(noise)
    for case, _ in noisy:
        case.rename(masked(case.id, noise))
