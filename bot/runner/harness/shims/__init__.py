"""The content of the built-in shims.

A policy may register one by its SHA-256, and attempts record it. So a change to `builtin.py` or
`builtin.cjs` would void those entries, and the hooks that trace entries are kept apart from them.
"""

import json
from pathlib import Path

from flakewarden.checks.attempts.shims import Builtin, read_builtin, read_for_each, read_traced

_HERE = Path(__file__).resolve().parent
# The hooks are modules of a package of their own, since the user's Python lacks Flakewarden.
_PYTHON_LOADER = """\
import importlib, sys, types

sys.modules["flakewarden_shims"] = types.ModuleType("flakewarden_shims")
sys.modules["flakewarden_shims"].__path__ = [{folder!a}]
{name} = importlib.import_module("flakewarden_shims.python.{module}").{name}
"""


def builtin_bytes(preload: str) -> bytes:
    """It ends in the call that sets it up, so each name has a SHA-256 of its own."""
    if each := read_for_each(preload):
        return _for_each_test(each)
    traced = read_traced(preload)
    shim = traced or read_builtin(preload)
    call = f"\n{'trace' if traced else 'install'}({json.dumps(shim.kind)}, {shim.number})\n"
    if traced and shim.language == "py":
        return (
            _PYTHON_LOADER.format(folder=str(_HERE), module="hooks", name="trace") + call
        ).encode()
    # Node's are joined into one file, whose frames the built-in shim passes over as its own.
    hooks = sorted((_HERE / "node").glob("*.cjs")) if traced else []
    files = (_HERE / f"builtin.{shim.language}", *hooks)
    return b"".join(map(Path.read_bytes, files)) + call.encode()


def _for_each_test(shim: Builtin) -> bytes:
    call = f"each({json.dumps(shim.kind)}, {shim.number})"
    if shim.language == "py":
        loader = _PYTHON_LOADER.format(folder=str(_HERE), module="each", name="each")
        return f"{loader}pytest_runtest_setup = pytest_runtest_call = {call}\n".encode()
    builtin = (_HERE / "builtin.cjs").read_text().replace("pauses++ < MOST_PAUSES", "true")
    return f"{builtin}{(_HERE / 'each.cjs').read_text()}\n{call}\n".encode()
