"""Instruments Python."""

import re
from collections.abc import Mapping
from importlib.resources import files as package_files

from flakewarden.checks.semantic.python_syntax import python_syntax
from flakewarden.checks.teeth.python_forms import parts
from flakewarden.checks.teeth.python_sites import PROBE, find_sites
from flakewarden.checks.teeth.sites import Instrumenter, Source

_CODING = re.compile(rb"\A((?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*)[-\w.]+")
_HAVE_BODIES = ("definition", "if_", "for_", "while_", "try_", "with_", "match_")


class Python(Instrumenter):
    source_file = re.compile(r".*\.py")
    outermost_first = True

    def read(self, path: str, content: bytes) -> Source:
        syntax = python_syntax(content)
        return Source(syntax.source, find_sites(path, syntax))

    def equip(self, files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
        code = package_files(__package__).joinpath("python_probe.py").read_text("utf-8")
        equipped = {}
        for path, content in files.items():
            program = f"{code}\nprobe = Probe({folder!a}, {path!a})"
            line = f"{PROBE} = (lambda scope: exec({program!a}, scope) or scope['probe'])({{}})"
            equipped[path] = _with_first(line, _CODING.sub(rb"\1utf-8", content))
        return equipped


def _with_first(line: str, content: bytes) -> bytes:
    """The module with this statement as early as one may stand, and if possible on no new line."""
    statements = parts(python_syntax(content).root)
    opening = [
        one
        for index, one in enumerate(statements)
        if one.type == "future_import_statement"
        or (
            index == 0
            and [part.type for part in parts(one)] in (["string"], ["concatenated_string"])
        )
    ]
    if opening:
        at, text = opening[-1].end_byte, f"; {line}"
    elif statements:
        has_body = any(word in statements[0].type for word in _HAVE_BODIES)
        at, text = statements[0].start_byte, line + ("\n" if has_body else "; ")
    else:
        return content
    return content[:at] + text.encode() + content[at:]
