"""How often a test fails, and which condition makes it fail."""

from flakewarden.checks.diagnosis.model import Diagnosis, Measurement, SeriesEnd, SuiteCheck, Tried
from flakewarden.checks.diagnosis.rates import describe_rate, interval
from flakewarden.checks.diagnosis.remedies import REMEDIES

__all__ = [
    "REMEDIES",
    "Diagnosis",
    "Measurement",
    "SeriesEnd",
    "SuiteCheck",
    "Tried",
    "describe_rate",
    "interval",
]
