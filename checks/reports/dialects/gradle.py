"""Gradle's JUnit XML."""

from flakewarden.checks.reports.dialects.base import Dialect


class Gradle(Dialect):
    name = "gradle"
