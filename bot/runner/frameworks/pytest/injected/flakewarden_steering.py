"""Loaded into the user's pytest: picks and orders tests, and turns retries off.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

_PLAN_FILE = Path(os.environ["FLAKEWARDEN_PLAN"])
_PLAN = json.loads(_PLAN_FILE.read_bytes())
_HOOKS = _PLAN["hooks"]
_WORKTREE, _CHECKOUT = Path(_PLAN["worktree"]), Path(_PLAN["checkout"])
_TEST = re.compile(rf"{_PLAN['pattern']}(?:\[.*)?", re.DOTALL)
_PARTS = re.compile(r"[:/\[]")
_RETRY_PLUGINS = ("pytest_rerunfailures", "flaky", "pytest_retry")


def _within(path: Path, folder: Path) -> bool:
    return path == folder or folder in path.parents


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


def _is_the_checkouts(path: Path) -> bool:
    """Its own code, as against an environment that is kept inside it."""
    prefixes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    return (
        _within(path, _CHECKOUT)
        and not _is_installed(path)
        and not any(_within(path, prefix) for prefix in prefixes if _CHECKOUT in prefix.parents)
    )


def _import_from_the_worktree() -> None:
    """Makes the project's packages come from the worktree.

    An install, editable or not, would give both sides one and the same code.
    """
    folders = []
    for index, entry in enumerate(sys.path):
        if _is_the_checkouts(path := Path(entry).resolve()):
            sys.path[index] = str(_WORKTREE / path.relative_to(_CHECKOUT))
            folders.append(sys.path[index])
    for package, is_near in _PLAN["packages"].items():
        folder, name = (_WORKTREE / package).parent, Path(package).stem
        spec = None if name in sys.modules else importlib.util.find_spec(name)
        if spec and spec.has_location and spec.origin:
            origin = Path(spec.origin).resolve()
            standard = _within(origin, Path(os.__file__).resolve().parent)
            # Far from the test, a namesake of an installed package may be only a fixture.
            elsewhere = is_near if _is_installed(origin) else not standard
            if elsewhere and not _within(origin, _WORKTREE):
                sys.path.insert(0, str(folder))
                folders.append(str(folder))
    os.environ["PYTHONPATH"] = os.pathsep.join([*folders, os.environ["PYTHONPATH"]])


def _import_ours(name: str) -> Any:
    sys.path.insert(0, _HOOKS)
    try:
        return importlib.import_module(name)
    finally:
        sys.path.remove(_HOOKS)


def _fork(config: Any = None) -> None:
    """Goes on in each fork, with that fork's plan. There is no config before the project loads."""
    forks = _import_ours("flakewarden_forks")
    if forks.serve(_PLAN["forks"], _RETRY_PLUGINS, keep_draws=bool(config)):
        _PLAN.update(json.loads(_PLAN_FILE.read_bytes()))
        if config:
            config.pluginmanager.register(forks.Ending(), "flakewarden-fork")
    _PLAN["forks"] = None


if hasattr(gc, "freeze"):  # collecting among pytest's own objects takes a fifth of a short run
    gc.freeze()
_import_from_the_worktree()
_import_ours("flakewarden_leftovers").note_leftovers(**_PLAN["leftovers"])
# Before the project loads, and a fork cannot know yet whether it will be traced.
_TEMPORARY = _import_ours("flakewarden_temporary").Names(str(_WORKTREE))
if _PLAN["forks"] or _PLAN["trace"]:
    sys.addaudithook(_TEMPORARY.hear)
if _PLAN["forks"] and _PLAN["forks_early"]:
    _fork()
pytest_plugins = [Path(_PLAN["shim"]).stem] if _PLAN["shim"] else []


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    if _PLAN["one_process"] and hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    yield


def pytest_configure(config: Any) -> None:
    # Asked about one test, a fixture that fails it is its failure, whoever else would share it.
    is_of_tests = _PLAN["test"] or "sweep" in (_PLAN["trace"] or {})
    config.flakewarden_shares_nothing = bool(is_of_tests) and _PLAN["group"] is None
    if _PLAN["copies"] > 1:
        plugin = _import_ours("flakewarden_copies").InStep
        config.pluginmanager.register(plugin(_PLAN, _is_meant))
    if _PLAN["select"]:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        left_out = (str(_WORKTREE / name) for name in _PLAN["without"] if "::" not in name)
        config.option.ignore = [*(config.option.ignore or ()), *left_out]
        if _PLAN["files"]:
            files = sorted(_PLAN["files"], key=_place_in_the_suite)
            config.args = [str(_WORKTREE / file) for file in files]
    if not _PLAN["forks"]:
        _trace(config)
    elif (
        _PLAN["test"]
        and not _PLAN["files"]
        and hasattr(config.pluginmanager.rewrite_hook, "fnpats")
    ):
        # Rewriting asserts is most of what loading a suite costs, and only the test's own are read.
        config.pluginmanager.rewrite_hook.fnpats = [Path(_PLAN["test"].partition("::")[0]).name]


def _place_in_the_suite(file: str) -> list[tuple[bool, str]]:
    """Files are imported in the order of the whole suite, since an import may change state too."""
    *folders, name = file.split("/")
    files_go_first = not hasattr(pytest, "Dir")  # before pytest 8
    return [*((files_go_first, folder) for folder in folders), (False, name)]


def _trace(config: Any) -> None:
    """Loads the plugins that only some runs ask for."""
    orders = _PLAN["trace"] or {}
    if "between" in orders:
        plugin = _import_ours("flakewarden_between").Between
        config.pluginmanager.register(plugin(orders["between"], _is_the_test, _collect_again))
    if orders.get("sweep", {}).get("chains"):
        plugin = _import_ours("flakewarden_chains").Chains
        config.pluginmanager.register(plugin(orders["sweep"], _names, _RETRY_PLUGINS))
    if "state" in orders:
        _import_ours("flakewarden_state").attach(
            config, _PLAN, _is_the_test, _identity, _TEMPORARY.by_path
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: Any) -> None:
    # xdist has started its workers. A pytest that a test starts is not ours to steer.
    os.environ.pop("PYTEST_PLUGINS", None)
    folders = os.environ["PYTHONPATH"].split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(folder for folder in folders if folder != _HOOKS)
    sys.path[:] = [folder for folder in sys.path if folder != _HOOKS]
    plugins = session.config.pluginmanager
    for plugin in plugins.get_plugins():
        module = getattr(plugin, "__name__", type(plugin).__module__)
        if module.partition(".")[0] in _RETRY_PLUGINS and hasattr(plugin, "pytest_addoption"):
            plugins.unregister(plugin)


@functools.lru_cache(maxsize=None)  # noqa: UP033 (Python 3.8)
def _file(path: object) -> str:
    return os.path.relpath(str(path), _WORKTREE)


def _identity(item: Any) -> str:
    name = item.nodeid.partition("::")[2].replace(_PLAN["worktree"], _PLAN["checkout"])
    # xdist's --dist loadgroup adds the group to the id.
    name = name if name.endswith("]") else name.partition("@")[0]
    return f"{_file(getattr(item, 'path', None) or item.fspath)}::{name}"


def _is_the_test(item: Any) -> bool:
    if (group := _PLAN["group"]) is None:
        return _TEST.fullmatch(_identity(item)) is not None
    return _identity(item).startswith(group if group[-1:] in ("", "/") else f"{group}::")


def _is_meant(item: Any) -> bool:
    """With no test named, the conditions are for every one."""
    return not _PLAN["test"] or _is_the_test(item)


def _names(item: Any) -> list[str]:
    """What the plan may call a test: itself, perhaps with noise masked, and all that it is in."""
    identity = _identity(item)
    masked = (name for name, shape in _PLAN["masked"].items() if re.fullmatch(shape, identity))
    return [identity, *masked, *(identity[: at.start()] for at in _PARTS.finditer(identity))]


def _run_first(others: list[Any]) -> list[Any]:
    """The tests that are to run before the test.

    In the order in which they were named, as tests, groups, files or folders.
    """
    ranks = {name: rank for rank, name in reversed(list(enumerate(_PLAN["after"])))}
    ranked = []
    for item in others if ranks else ():
        if found := [ranks[name] for name in _names(item) if name in ranks]:
            ranked.append((min(found), item))
    return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]


def _shuffled(item: Any) -> list[bytes]:
    """A test's place in the shuffled order.

    By name, so that a test which only one side has moves no other.
    """
    parts = _identity(item).split("::")
    scopes = (f"{_PLAN['seed']}:{parts[: depth + 1]}" for depth in range(len(parts)))
    return [hashlib.sha256(scope.encode()).digest() for scope in scopes]


def _collect_again(session: Any, tests: list[Any]) -> list[Any]:
    """A new item for each case of the test, since pytest cannot set one up twice.

    Collecting also defines a class's or a module's fixtures, and each definition is set up anew.
    So none is made here, and the new items share those of the first.
    """
    fixtures, defining = session._fixturemanager, ("parsefactories", "_register_fixture")
    vars(fixtures).update(dict.fromkeys(defining, lambda *_, **__: None))
    try:
        parents = dict.fromkeys(item.parent for item in tests)
        nodes = [node for parent in parents for node in parent.collect()]
    finally:
        for name in defining:
            delattr(fixtures, name)
    return [node for node in nodes if isinstance(node, pytest.Item) and _is_meant(node)]


def _pick(items: list[Any]) -> list[Any]:
    """The tests that are to run, in their order."""
    if without := set(_PLAN["without"]):
        items = [item for item in items if without.isdisjoint(_names(item))]
    ordered = items if _PLAN["seed"] is None else sorted(items, key=_shuffled)
    if not _PLAN["test"]:
        return _run_first(ordered) if _PLAN["after"] and not _PLAN["in_suite"] else ordered
    tests = [index for index, item in enumerate(ordered) if _is_the_test(item)]
    if not tests:
        return ordered if _PLAN["files"] else []  # the report then shows which names there are
    others = [item for item in ordered if not _is_the_test(item)]
    first = others if _PLAN["last"] else _run_first(others)
    rest = ordered[: tests[-1] + 1] if _PLAN["in_suite"] else [ordered[index] for index in tests]
    return [*{id(item): item for item in first + rest}.values()]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(session: Any, items: list[Any]) -> Iterator[None]:
    tests = list(filter(_is_meant, items)) if _PLAN["repeats"] else []
    repeats = [item for _ in range(_PLAN["repeats"]) for item in _collect_again(session, tests)]
    # Here, so that the project's own hooks mark them and deselect them like the first.
    items += repeats
    yield
    if not _PLAN["select"]:
        return
    if _PLAN["forks"]:
        _fork(session.config)
        _trace(session.config)
    is_repeat = {id(item) for item in repeats}
    picked = _pick([item for item in items if id(item) not in is_repeat])
    # Each follows its own case, before a fixture with parameters moves on to the next.
    following: dict[str, list[Any]] = {}
    for item in items:
        if id(item) in is_repeat:
            following.setdefault(item.nodeid, []).append(item)
    items[:] = [one for item in picked for one in (item, *following.pop(item.nodeid, ()))]
    if _PLAN["test"]:
        items += [item for rest in following.values() for item in rest]  # their names vary


def pytest_sessionfinish() -> None:
    for module in list(sys.modules.values()):
        # Read without waking a lazy module.
        file = str(inspect.getattr_static(module, "__file__", ""))
        if not file.startswith(str(_CHECKOUT)) or not _is_the_checkouts(Path(file)):
            continue
        if (_WORKTREE / Path(file).relative_to(_CHECKOUT)).exists():
            Path(_PLAN["output"], "outside.txt").write_text(file, encoding="utf-8")
