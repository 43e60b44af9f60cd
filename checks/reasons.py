"""Reasons as data: the rules give a code and its details, and the views put them into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reason:
    """Why something stands as it does. The words for each code are in the handlers' templates."""

    code: str
    details: Mapping[str, object] = field(default_factory=dict)


def because(code: str, /, **details: object) -> Reason:
    return Reason(code, details)
