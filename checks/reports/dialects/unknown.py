"""JUnit XML whose producer cannot be told."""

from flakewarden.checks.reports.dialects.base import Dialect


class Unknown(Dialect):
    name = ""
    repeats = "either"  # it may be pytest, with a suite of another name
