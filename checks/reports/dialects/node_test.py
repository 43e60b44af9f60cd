"""The JUnit XML of `node --test`."""

from flakewarden.checks.reports.dialects.base import Dialect


class NodeTest(Dialect):
    name = "node-test"
