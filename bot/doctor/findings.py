from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]  # only a problem makes `doctor` exit 1
    code: str
    message: str
    mend: str = ""


@dataclass(frozen=True)
class Examined:
    subject: str
    findings: list[Finding] = field(default_factory=list)


def ok(code: str, message: str) -> Finding:
    return Finding("ok", code, message)


def warning(code: str, message: str, mend: str) -> Finding:
    return Finding("warning", code, message, mend)


def problem(code: str, message: str, mend: str) -> Finding:
    return Finding("problem", code, message, mend)
