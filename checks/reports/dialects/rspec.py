"""The JUnit XML of rspec_junit_formatter."""

from flakewarden.checks.reports.dialects.base import Dialect


class RSpec(Dialect):
    name = "rspec"
