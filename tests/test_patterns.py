"""Our regular expressions mean the same on every Python that we install on."""

import subprocess
import sys

# Prints each pattern that a module compiles as it loads, and each secret's, with such a repeat.
FIND = """
import importlib, pkgutil, re, sys
from re import _constants as op, _parser

def is_unsafe(node):
    if isinstance(node, tuple) and node[:1] and node[0] is op.POSSESSIVE_REPEAT:
        (kind, _), *more = node[1][2]
        if more or kind not in (op.ATOMIC_GROUP, op.LITERAL, op.NOT_LITERAL, op.IN, op.ANY):
            return True
    return isinstance(node, (tuple, list, _parser.SubPattern)) and any(map(is_unsafe, node))

def watching(pattern, flags=0, compile=re.compile):
    is_ours = sys._getframe(1).f_globals["__name__"].startswith(("flakewarden", "__main__"))
    if is_ours and is_unsafe(_parser.parse(pattern, flags)):
        print(pattern)
    return compile(pattern, flags)

re.compile = watching
re.compile("(?:ab?c)*+")
import flakewarden
for module in pkgutil.walk_packages(flakewarden.__path__, "flakewarden."):
    if not re.search(r"\\.(injected|shims|migrations)\\.|__main__", module.name):
        importlib.import_module(module.name)
for shape in flakewarden.checks.redaction.shapes._SHAPES.values():  # compiled when first needed
    re.compile(shape)
"""


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Debian 12's Python 3.11.2 keeps what the last, failed try of any other has consumed."""
    found = subprocess.check_output([sys.executable, "-c", FIND], text=True)
    assert found.splitlines() == ["(?:ab?c)*+"]
