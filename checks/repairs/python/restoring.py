"""The guards that put back each kind of state, from where the hook says that it lives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.checks.diagnosis.tracing.state_clues import Step
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.guards import RESTORED, Guard, putting_back, setting
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.process import bare_logger, of_logger, of_process
from flakewarden.checks.repairs.python.reach import Reach

EMPTY = ("[]", "{}", "set()", "deque([])", "OrderedDict()", "Counter()")
_EMPTY_CODE = re.compile(r"\[\]|(?:set|list|deque)\(\)|(?P<mapping>\{\}|[\w.]*[dD]ict\w*\(\w*\))")
_AT_REST = ("None", "False", "0")
_COPIED = ("dict", "list", "set")
_LONGEST_LITERAL = 40
_MOST_STEPS = 3  # a test that reaches deeper into private state knows too much of the product


def restorers(reach: Reach) -> Iterator[Guard]:
    clues = reach.clues
    if clues.what == "value":
        yield from _of_value(reach)
    elif clues.what == "cache" and (cached := reach.to(clues.path)):
        clear = f"{cached}.cache_clear"
        yield Guard(verb="Clear the cache of", subject=cached, function=clear, resets=True)
    elif clues.what == "logger":
        yield from of_logger(reach)
    elif clues.what == "iterator" and clues.type.endswith("count") and clues.path:
        counter = f"{reach.imports.of('itertools', 'count')}"
        for start in ("", "1"):
            yield from _replaced(reach, clues.path, f"{counter}({start})")
    else:
        yield from of_process(reach)


def _of_value(reach: Reach) -> Iterator[Guard]:
    clues, path = reach.clues, reach.clues.path
    if not path:
        return
    if (clues.module, path[0].name) == ("warnings", "filters"):
        return  # pytest puts them back itself
    if "patchings" in (step.name for step in path):
        return  # the insides of `mock`
    is_private = any(step.name.startswith("_") for step in path[1:])
    is_near = len(path) <= _MOST_STEPS + (not is_private)
    if reach.is_own and (clues.change == "mutated" or path[-1].by == "item"):
        if clues.before in EMPTY and len(path) <= 2 and (whole := reach.to(path)):
            yield Guard(verb="Clear", subject=whole, function=f"{whole}.clear", resets=True)
            return
        if not is_near or any(step.name.isdigit() for step in path):
            return  # the tests' own objects are better built anew
    if is_near:
        if clues.change == "mutated":
            yield from _of_container(reach, path)
        elif path[-1].by == "item":
            yield from _of_mapping(reach, path[:-1])
        else:
            yield from _of_attribute(reach, path)
    # What holds it, as a whole: its last attribute that is near enough.
    near = [at for at, step in enumerate(path[:2]) if step.by == "attribute" and at < len(path) - 1]
    for at in reversed(near):
        is_class = names.is_of_a_class(path[at].name)
        if clues.module_file and not is_class and (whole := reach.to(path[: at + 1])):
            copier = reach.imports.of("copy", "deepcopy")
            yield from _replaced(reach, path[: at + 1], f"{copier}({whole})")


def _of_mapping(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    if not (mapping := reach.to(path)):
        return
    clues = reach.clues
    if clues.holder_type == "list":
        yield from _of_list(reach, path, mapping)
        return
    if clues.change == "rebound" and (whole := reach.to(clues.path)):
        key, manager = reach.key(clues.path[-1]), reach.imports.patcher("dict", mapping)
        line = f"monkeypatch.setitem({mapping}, {key}, {whole}){RESTORED}"
        yield Guard(subject=mapping, monkeypatch=(line,), manager=manager)
    else:
        yield Guard(subject=mapping, manager=reach.imports.patcher("dict", mapping))
    if clues.change == "added" and reach.to(clues.path):
        given = (reach.key(clues.path[-1]), "None")
        yield Guard(subject=mapping, function=f"{mapping}.pop", arguments=given, resets=True)


def _of_container(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    clues, kind = reach.clues, reach.clues.type.rpartition(".")[2]
    if not (whole := reach.to(path)):
        return
    is_mapping = kind.lower().endswith(("dict", "dictionary", "counter"))
    if is_mapping:
        yield Guard(subject=whole, manager=reach.imports.patcher("dict", whole))
    if clues.before in EMPTY:
        yield Guard(verb="Clear", subject=whole, function=f"{whole}.clear", resets=True)
    if "Mock" in kind:
        yield Guard(verb="Reset", subject=whole, function=f"{whole}.reset_mock", resets=True)
        return
    if kind == "list" and not clues.keys:  # else it is the items that have changed
        yield from _of_list(reach, path, whole)
    elif is_mapping or kind in ("set", "deque"):
        yield from _replaced(reach, path, f"{whole}.copy()")
    if clues.module_file and (clues.keys or not (is_mapping or kind in ("list", "set", "deque"))):
        yield from _replaced(reach, path, f"{reach.imports.of('copy', 'deepcopy')}({whole})")


def _of_list(reach: Reach, path: Sequence[Step], whole: str) -> Iterator[Guard]:
    yield from _replaced(reach, path, f"list({whole})")
    # For those who hold the list itself.
    yield Guard(subject=whole, assigns=f"{whole}[:]", saved=f"list({whole})")


def _replaced(reach: Reach, path: Sequence[Step], value: str) -> Iterator[Guard]:
    """Puts another value in its place while the test runs."""
    holder, whole = reach.to(path[:-1]), reach.to(path)
    if not holder or not whole:
        return
    if whole.isidentifier():
        return  # the file has imported it by name, and would go on using the old one
    key = reach.key(path[-1])
    if path[-1].by == "item":
        line = f"monkeypatch.setitem({holder}, {key}, {value})"
        manager = reach.imports.patcher("dict", holder, f"{{{key}: {value}}}")
        yield Guard(subject=whole, monkeypatch=(line,), manager=manager)
    else:
        yield setting(reach.module, reach.imports, f"{holder}.{path[-1].name}", value)


def _of_attribute(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    clues, holder, whole = reach.clues, reach.to(path[:-1]), reach.to(path)
    if not holder or not whole:
        return
    key = reach.key(path[-1])
    if clues.change == "added":
        yield Guard(
            subject=whole,
            function="delattr",
            arguments=(holder, key),
            follows=True,
            only_if=f"{key} in vars({holder})",
        )
        return
    if clues.before in _AT_REST:
        yield setting(reach.module, reach.imports, f"{holder}.{path[-1].name}", clues.before)
    else:
        line = f"monkeypatch.setattr({holder}, {key}, {whole}){RESTORED}"
        yield replace(putting_back(whole, (holder, key)), monkeypatch=(line,))
    if clues.type in _COPIED:  # it may have been changed before it was replaced
        yield from _replaced(reach, path, f"{whole}.copy()")


def as_a_whole(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    """Puts back every attribute of an object or module. Its place in a list may not last."""
    if (holder := reach.to(path)) and not any(step.name.isdigit() for step in path):
        yield Guard(subject=holder, manager=reach.imports.patcher("dict", f"vars({holder})"))


def first_value(reach: Reach, home: Module | None) -> Iterator[Guard]:
    """Gives a test the value that it finds when it runs alone."""
    clues, path = reach.clues, reach.clues.path
    if clues.what == "variable" and clues.change == "added":
        environ, name = reach.imports.of("os", "environ"), reach.module.string(clues.subject)
        yield Guard(
            verb="Clear",
            subject=clues.subject,
            monkeypatch=(f"monkeypatch.delenv({name}, raising=False)",),
            function=f"{environ}.pop",
            arguments=(name, "None"),
            resets=True,
        )
    elif clues.what == "module" and clues.change == "added":
        modules, name = reach.imports.of("sys", "modules"), reach.module.string(clues.subject)
        line = f"monkeypatch.delitem({modules}, {name}, raising=False)"
        yield Guard(verb="Unload", subject=clues.subject, monkeypatch=(line,))
    elif clues.what == "logger":
        yield from bare_logger(reach)
    elif clues.what == "value" and path and not reach.is_own:
        is_added = clues.change == "added" and path[-1].by == "attribute"
        if is_added and (whole := reach.to(path)) and (holder := reach.to(path[:-1])):
            line = f"monkeypatch.delattr({holder}, {reach.key(path[-1])}, raising=False)"
            yield Guard(verb="Remove", subject=whole, monkeypatch=(line,))
        if home:
            yield from _as_defined(reach, home)
        if clues.before and len(path) <= _MOST_STEPS:
            yield from _replaced(reach, path, reach.literal(clues.before))


def _as_defined(reach: Reach, home: Module) -> Iterator[Guard]:
    """What holds the state, as its module or class first makes it."""
    path, cls = reach.clues.path, home.member(home.root, reach.clues.path[0].name)
    path = path[: 2 if cls else 1]
    values = names.values_of(home, path[-1].name, tree.body(cls or home.root))
    if len(values) != 1 or not (whole := reach.to(path)):
        return
    written = home.text(values[0])
    is_rebound = path == reach.clues.path and reach.clues.change == "rebound"
    if not is_rebound and (empty := _EMPTY_CODE.fullmatch(written)):
        if empty["mapping"]:
            yield Guard(subject=whole, manager=reach.imports.patcher("dict", whole, "clear=True"))
        yield Guard(verb="Clear", subject=whole, function=f"{whole}.clear", resets=True)
    elif tree.is_constant(values[0]) and len(written) <= _LONGEST_LITERAL and "\n" not in written:
        yield from _replaced(reach, path, reach.literal(written))
    elif home.member(home.root, name := written.removesuffix("()")) and name != written:
        yield from _replaced(reach, path, f"{reach.to([Step(by='attribute', name=name)])}()")
