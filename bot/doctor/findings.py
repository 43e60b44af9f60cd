"""What `doctor` reports."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Remark:
    level: Literal["ok", "warning", "problem"]  # only a problem makes `doctor` exit 1
    code: str
    message: str
    mend: str = ""


@dataclass(frozen=True)
class Examined:
    subject: str
    findings: list[Remark] = field(default_factory=list)


def ok(code: str, message: str) -> Remark:
    return Remark("ok", code, message)


def warning(code: str, message: str, mend: str) -> Remark:
    return Remark("warning", code, message, mend)


def problem(code: str, message: str, mend: str) -> Remark:
    return Remark("problem", code, message, mend)
