"""Instruments JavaScript and TypeScript."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files as package_files

from flakewarden.checks.identity.ids import SCRIPT_FILE
from flakewarden.checks.semantic.form import decode
from flakewarden.checks.semantic.script import is_typed, language_of
from flakewarden.checks.semantic.script_gaps import parse_script
from flakewarden.checks.teeth.braced_sites import Within
from flakewarden.checks.teeth.script_sites import ScriptFinder
from flakewarden.checks.teeth.sites import Instrumenter, Source

_PROBE = "flakewardenProbe()"
# jest and vitest read their options from a file's first comment, so that stays first.
_OPENING = re.compile(rb"(?>\s++|#!.*|//.*|/\*(?s:.*?)\*/)*+")


class Script(Instrumenter):
    source_file = re.compile(rf"(?!.*\.d\.[cm]?ts$){SCRIPT_FILE.pattern}")

    def read(self, path: str, content: bytes) -> Source:
        source = decode(content).encode()
        finder = ScriptFinder(path, source, _PROBE)
        finder.visit(parse_script(language_of(path), source).root, Within())
        return Source(source, finder.sites)

    def equip(self, files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
        code = package_files(__package__).joinpath("script_probe.js").read_text("utf-8")
        equipped = {}
        for path, content in files.items():
            own = code.replace("FOLDER_AND_PATH", json.dumps([folder, path]))
            opening = _OPENING.match(content)
            at = opening.end() if opening else 0
            # ts-jest and ts-node would refuse what the wrapping does to types.
            unchecked = b"// @ts-nocheck\n" if is_typed(path) else b""
            equipped[path] = content[:at] + unchecked + content[at:] + f"\n;{own}".encode()
        return equipped
