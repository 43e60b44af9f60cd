"""`measure` and `diagnose`: runs of one commit on the door's bench, which spend no look."""

from bot.runner.diagnosis.diagnosing import DEFAULT_BUDGET, diagnose
from bot.runner.diagnosis.measuring import check_suite, measure
from bot.runner.diagnosis.study import Study

__all__ = ["DEFAULT_BUDGET", "Study", "check_suite", "diagnose", "measure"]
