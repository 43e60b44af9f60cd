"""Shortens the texts of failures to what an upload or an attempt may hold."""

from dataclasses import replace

from flakewarden.checks.reports.model import storable
from flakewarden.checks.runs.upload import Counterexample

_CUT = "\n[...]\n"


def clip_inputs(found: Counterexample | None, limit: int) -> Counterexample | None:
    if found is None:
        return None
    return replace(found, shrunk=clip(found.shrunk, limit), first=clip(found.first, limit))


def clip(text: str, limit: int) -> str:
    """Cuts a long text in the middle.

    Keeps both ends: Python says what went wrong last, and JavaScript first.
    """
    if len(text) > limit:
        half = (limit - len(_CUT)) // 2
        text = text[:half] + _CUT + text[-half:]
    return storable(text)
