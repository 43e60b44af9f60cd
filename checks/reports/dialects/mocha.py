"""mocha's JUnit XML, and our record of a mocha run."""

from flakewarden.checks.reports.dialects.base import Dialect


class Mocha(Dialect):
    name = "mocha"
