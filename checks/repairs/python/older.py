"""Keeps a patch fit for a project whose CI still runs Python 2, which the trials do not."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.tracing.state_clues import python_clues
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import callee

_OF_CI = re.compile(r"tox\.ini|\.travis\.yml|\.github/workflows/[^/]+|\.circleci/config\.yml")
_RUNS_2 = re.compile(rb"""(?m)^[^#\n]*(?:\bpy\{?2\.?7\b|(?<![\w.=@-])2\.7(?:["',\]]|\s*$))""")
_ONLY_IN_3 = re.compile(
    r"from unittest import .*\bmock\b|unittest\.mock|pathlib|TemporaryDirectory|exist_ok|yield from"
)


def for_its_oldest_python(
    written: Iterable[Candidate], diagnosis: Diagnosis, sources: Sources
) -> Iterator[Candidate]:
    """Each in words that Python 2 has too. Those that cannot be put so come last."""
    settings = map(sources.read, filter(_OF_CI.fullmatch, sources.paths))
    if not any(_RUNS_2.search(one or b"") for one in settings):
        yield from written
        return
    clues = filter(None, map(python_clues, diagnosis.culprits))
    lists = {one.path[-1].name for one in clues if one.path and one.type == "list"}
    last = []
    for candidate in (_respelled(one, sources, lists) for one in written):
        if any(_needs_3(sources.read(path), new) for path, new in candidate.files.items()):
            last.append(candidate)
        else:
            yield candidate
    yield from last


def _needs_3(old: bytes | None, new: bytes) -> bool:
    was, now = (_ONLY_IN_3.search(one.decode()) for one in (old or b"", new))
    return bool(now and not was)


def _respelled(candidate: Candidate, sources: Sources, lists: Collection[str]) -> Candidate:
    files = dict(candidate.files)
    patched = Sources(sources.paths, candidate.files.get)
    for module in filter(None, (Module.read(patched, path) for path in candidate.files)):
        old = (sources.read(module.path) or b"").decode()
        new = (one for one in names.calls_in(module.root) if module.text(one) not in old)
        edits = filter(None, (_for_both(module, one, lists) for one in new))
        files[module.path] = module.with_edits(edits)
    return replace(candidate, files=files)


def _for_both(module: Module, called: Node, lists: Collection[str]) -> Edit | None:
    holder, _, name = callee(module, called).rpartition(".")
    given = [*map(module.text, tree.arguments(called))]
    cls, method = (tree.around(called, kind) for kind in (tree.CLASS, tree.FUNCTION))
    if module.text(called) == "super()" and cls and method:
        return module.replace(called, f"super({module.name(cls)}, {module.parameters(method)[0]})")
    if tree.call(statement := tree.statement_of(called)) != called:
        return None
    if name == "clear" and holder.rpartition(".")[2] in lists:
        return module.replace(called, f"del {holder}[:]")
    if (holder, name, given[1:]) == ("os", "makedirs", ["exist_ok=True"]):
        lines = f"if not os.path.isdir({given[0]}):", f"    os.makedirs({given[0]})"
        return module.instead(statement, *lines)
    return None
