"""cargo-nextest's JUnit XML."""

from flakewarden.checks.reports.dialects.base import Dialect


class Nextest(Dialect):
    name = "nextest"
