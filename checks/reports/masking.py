"""Gives a test one name in every run, though the framework's has noise in it."""

from collections.abc import Callable, Set

from flakewarden.checks.identity.noise import masked, noise_in
from flakewarden.checks.reports.model import Report


def mask_names(report: Report, now: float, in_source: Callable[[Set[str]], Set[str]]) -> None:
    """`in_source` gives those of some texts that a file of the repository holds."""
    noisy = [(case, found) for case in report.cases if (found := [*noise_in(case.id, now)])]
    if noise := {text for _, found in noisy for text in found}:
        noise -= in_source(noise)
    for case, _ in noisy:
        case.rename(masked(case.id, noise))
