"""The languages whose tests can be instrumented."""

from flakewarden.checks.teeth.go import Go
from flakewarden.checks.teeth.java import Java
from flakewarden.checks.teeth.python import Python
from flakewarden.checks.teeth.script import Script
from flakewarden.checks.teeth.sites import Instrumenter

INSTRUMENTERS: list[Instrumenter] = [
    Python(),
    Script(),
    Go(),
    Java(),
]


def instrumenter_for(path: str) -> Instrumenter | None:
    return next((one for one in INSTRUMENTERS if one.source_file.fullmatch(path)), None)
