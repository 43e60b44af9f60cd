"""The calls that define a test, or a group of tests, in JavaScript's frameworks."""

import re

_CASE = r"[xf]?(?:it|test|specify)"
_GROUP = r"[xf]?(?:describe|context|suite)|test\.describe"
_MODIFIERS = (
    r"(?:\.(?:only|skip|skipIf|runIf|todo|fixme|fail|fails|failing|each|for|concurrent"
    r"|sequential|serial|parallel|shuffle))*"
)
DEFINER = re.compile(rf"(?:(?P<group>{_GROUP})|{_CASE}){_MODIFIERS}")
