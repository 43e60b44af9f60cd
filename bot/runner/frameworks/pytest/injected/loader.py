"""Stands for the plugin whose name it is installed under, and keeps it out of the user's coverage.

coverage.py measures any file outside site-packages, and its report then needs that file's source.
It passes over code that names no file. PYTEST_DONT_REWRITE
"""

import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

_file = Path(__file__)
_plugin = sys.modules[__name__] = ModuleType(__name__)
exec(compile(_file.with_suffix(".source").read_bytes(), f"<{__name__}>", "exec"), vars(_plugin))

# These few lines were measured if coverage started first, as under `coverage run -m pytest`.
with suppress(KeyError, AttributeError):
    _measured = sys.modules["coverage"].Coverage.current()._collector.data
    for _name in [name for name in _measured if Path(name).name == _file.name]:
        del _measured[_name]
