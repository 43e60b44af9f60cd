"""The JUnit XML of unittest-xml-reporting."""

from flakewarden.checks.reports.dialects.base import Dialect


class Unittest(Dialect):
    name = "unittest"
