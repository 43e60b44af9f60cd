"""Instruments Go."""

import json
import posixpath
import re
from collections.abc import Mapping
from importlib.resources import files as package_files

from tree_sitter import Node

from flakewarden.checks.semantic import go
from flakewarden.checks.semantic.form import decode
from flakewarden.checks.semantic.grammar import parse, require_clean, text_at
from flakewarden.checks.teeth.braced_forms import parts
from flakewarden.checks.teeth.braced_sites import Within
from flakewarden.checks.teeth.go_sites import GoFinder
from flakewarden.checks.teeth.sites import Instrumenter, Source

_PROBE = "flakewardenProbe"


class Go(Instrumenter):
    source_file = re.compile(r".*\.go")

    def read(self, path: str, content: bytes) -> Source:
        source = decode(content).encode() + b"\n"
        finder = GoFinder(path, source, _PROBE)
        finder.visit(require_clean(parse(go.LANGUAGE, source), source), Within())
        return Source(source, finder.sites)

    def equip(self, files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
        """The probe is a file of its own in each package, so no file's imports change."""
        code = package_files(__package__).joinpath("go_probe.go.txt").read_text("utf-8")
        equipped, packages = {}, dict[tuple[str, str], bool]()
        for path, content in files.items():
            loaded = f"func init() {{ {_PROBE}.loaded({_quoted(path)}) }}\n"
            equipped[path] = content + loaded.encode()
            package = posixpath.dirname(path), _package(parse(go.LANGUAGE, content), content)
            packages[package] = packages.get(package, True) and path.endswith("_test.go")
        for (place, name), only_tests in packages.items():
            file = f"flakewarden_{name}_probe{'_test' if only_tests else ''}.go"
            own = code.replace("PACKAGE", name).replace("FOLDER", _quoted(folder))
            equipped[posixpath.join(place, file)] = own.encode()
        return equipped


def _package(root: Node, content: bytes) -> str:
    clauses = (each for each in parts(root) if each.type == "package_clause")
    return next((text_at(content, parts(each)[0].byte_range) for each in clauses), "main")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
