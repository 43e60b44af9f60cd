"""How often a test fails, and which condition makes it fail."""

from checks.diagnosis.model import Diagnosis, Ending, Measurement, SuiteCheck, Tried
from checks.diagnosis.rates import describe_rate, interval
from checks.diagnosis.remedies import REMEDIES

__all__ = [
    "REMEDIES",
    "Diagnosis",
    "Ending",
    "Measurement",
    "SuiteCheck",
    "Tried",
    "describe_rate",
    "interval",
]
