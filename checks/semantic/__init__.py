"""Did a file's code really change, or only its comments, layout or types?"""

from checks.semantic._compare import MAX_BYTES, compare, is_judged
from checks.semantic._verdict import Comparison, Reason, Verdict

__all__ = ["MAX_BYTES", "Comparison", "Reason", "Verdict", "compare", "is_judged"]
