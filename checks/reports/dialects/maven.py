"""Maven Surefire's JUnit XML."""

from flakewarden.checks.reports.dialects.base import Dialect


class Maven(Dialect):
    name = "maven"
