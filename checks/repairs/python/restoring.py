"""The guards that put back each kind of state, from where the hook says that it lives."""

from collections.abc import Iterator, Sequence

from flakewarden.checks.diagnosis.tracing.state_clues import Step
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.reach import Reach

EMPTY = ("[]", "{}", "set()", "deque([])", "OrderedDict()", "Counter()")
_MOST_STEPS = 3  # a test that reaches deeper knows too much of the product
_FOR_SETTINGS = {
    "sys.setrecursionlimit": "getrecursionlimit",
    "sys.setswitchinterval": "getswitchinterval",
    "sys.settrace": "gettrace",
    "sys.setprofile": "getprofile",
    "socket.setdefaulttimeout": "getdefaulttimeout",
    "decimal.setcontext": "getcontext",
    "logging.setLoggerClass": "getLoggerClass",
    "random.setstate": "getstate",
}


def restorers(reach: Reach) -> Iterator[Guard]:
    clues = reach.clues
    if clues.what == "value":
        yield from _of_value(reach)
    elif clues.what == "cache" and (cached := reach.to(clues.path)):
        yield Guard(verb="Clear", subject=cached, function=f"{cached}.cache_clear", resets=True)
    elif clues.what == "logger":
        yield from _of_logger(reach)
    elif clues.what == "iterator" and clues.type.endswith("count") and clues.path:
        counter = f"{reach.imports.of('itertools', 'count')}"
        for start in ("", "1"):
            yield from _replaced(reach, clues.path, f"{counter}({start})")
    else:
        yield from _of_process(reach)


def _patcher(reach: Reach, how: str, *given: str) -> str:
    return f"{reach.imports.out_of('unittest', 'mock.patch')}.{how}({', '.join(given)})"


def _of_value(reach: Reach) -> Iterator[Guard]:
    clues, path = reach.clues, reach.clues.path
    if not path:
        return
    if (clues.module, path[0].name) == ("warnings", "filters"):
        return  # pytest puts them back itself
    if len(path) <= _MOST_STEPS:
        if clues.change == "mutated":
            yield from _of_container(reach, path)
        elif path[-1].by == "item":
            yield from _of_mapping(reach, path[:-1])
        else:
            yield from _of_attribute(reach, path)
    # What holds it, as a whole: its last attribute that is near enough.
    near = [at for at, step in enumerate(path[:2]) if step.by == "attribute" and at < len(path) - 1]
    for at in reversed(near):
        is_class = path[at].name[0].isupper() and not path[at].name.isupper()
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
    if clues.change == "rebound":
        key = reach.key(clues.path[-1])
        if whole := reach.to(clues.path):
            line = f"monkeypatch.setitem({mapping}, {key}, {whole})  # restored afterwards"
            yield Guard(
                subject=mapping, monkeypatch=(line,), manager=_patcher(reach, "dict", mapping)
            )
    else:
        yield Guard(subject=mapping, manager=_patcher(reach, "dict", mapping))
    if clues.change == "added" and reach.to(clues.path):
        given = (reach.key(clues.path[-1]), "None")
        yield Guard(subject=mapping, function=f"{mapping}.pop", arguments=given, resets=True)


def _of_container(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    clues, kind = reach.clues, reach.clues.type.rpartition(".")[2]
    if not (whole := reach.to(path)):
        return
    is_mapping = kind.lower().endswith(("dict", "dictionary", "counter"))
    if is_mapping:
        yield Guard(subject=whole, manager=_patcher(reach, "dict", whole))
    if clues.before in EMPTY:
        yield Guard(verb="Clear", subject=whole, function=f"{whole}.clear", resets=True)
    if kind == "list":
        yield from _of_list(reach, path, whole)
    elif is_mapping or kind in ("set", "deque"):
        yield from _replaced(reach, path, f"{whole}.copy()")
    elif "Mock" in kind:
        yield Guard(verb="Reset", subject=whole, function=f"{whole}.reset_mock", resets=True)
    elif clues.module_file:
        yield from _replaced(reach, path, f"{reach.imports.of('copy', 'deepcopy')}({whole})")


def _of_list(reach: Reach, path: Sequence[Step], whole: str) -> Iterator[Guard]:
    yield from _replaced(reach, path, f"list({whole})")
    # For those who hold the list itself.
    yield Guard(subject=whole, assigns=f"{whole}[:]", saved=f"list({whole})")


def _replaced(reach: Reach, path: Sequence[Step], value: str, note: str = "") -> Iterator[Guard]:
    """Puts another value in its place while the test runs."""
    holder, whole = reach.to(path[:-1]), reach.to(path)
    if not holder or not whole:
        return
    key = reach.key(path[-1])
    if path[-1].by == "item":
        setter, manager = "setitem", _patcher(reach, "dict", holder, f"{{{key}: {value}}}")
    else:
        setter, manager = "setattr", _patcher(reach, "object", holder, key, value)
    line = f"monkeypatch.{setter}({holder}, {key}, {value}){note}"
    yield Guard(subject=whole, monkeypatch=(line,), manager=manager)


def _of_attribute(reach: Reach, path: Sequence[Step]) -> Iterator[Guard]:
    clues, holder, whole = reach.clues, reach.to(path[:-1]), reach.to(path)
    if not holder or not whole:
        return
    key = reach.key(path[-1])
    if clues.change == "added":
        yield Guard(subject=whole, function="delattr", arguments=(holder, key), follows=True)
        return
    line = f"monkeypatch.setattr({holder}, {key}, {whole})  # restored afterwards"
    if clues.before == "None":
        line = f"monkeypatch.setattr({holder}, {key}, None)"
    yield Guard(
        subject=whole,
        monkeypatch=(line,),
        function="setattr",
        arguments=(holder, key),
        saved=whole,
        assigns=whole,
    )


def first_value(reach: Reach) -> Iterator[Guard]:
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
    elif clues.what == "value" and clues.before and 0 < len(path) <= _MOST_STEPS:
        yield from _replaced(reach, path, reach.literal(clues.before))


def _of_logger(reach: Reach) -> Iterator[Guard]:
    clues = reach.clues
    name = reach.module.string(clues.subject) if clues.subject else ""
    logger = f"{reach.imports.of('logging', 'getLogger')}({name})"
    part = clues.path[-1].name if clues.path else ""
    whole, key = f"{logger}.{part}", reach.module.string(part)
    if part == "level":
        yield Guard(subject="the logger's level", function=f"{logger}.setLevel", saved=whole)
    elif part.isidentifier():
        value = f"{whole}[:]" if part in ("handlers", "filters") else whole
        yield Guard(
            subject=f"the logger's {part}",
            monkeypatch=(f"monkeypatch.setattr({logger}, {key}, {value})",),
            function="setattr",
            arguments=(logger, key),
            saved=value,
            assigns=whole,
        )


def _of_process(reach: Reach) -> Iterator[Guard]:
    clues, of = reach.clues, reach.imports.of
    setter = {"random": "random.setstate"}.get(clues.what, clues.subject)
    if clues.what == "variable":
        yield Guard(subject="the environment", manager=_patcher(reach, "dict", of("os", "environ")))
    elif clues.what == "cwd":
        here = f"{of('os', 'getcwd')}()"
        line = f"monkeypatch.chdir({here})  # restored afterwards"
        yield Guard(subject="the cwd", monkeypatch=(line,), function=of("os", "chdir"), saved=here)
    elif clues.what == "module":
        yield Guard(subject="sys.modules", manager=_patcher(reach, "dict", of("sys", "modules")))
    elif clues.what == "logging.disable":
        level = (of("logging", "NOTSET"),)
        yield Guard(subject="logging", function=of("logging", "disable"), arguments=level)
    elif clues.what == "decimal":
        context = f"{of('decimal', 'getcontext')}().copy()"
        yield Guard(
            subject="the decimal context", function=of("decimal", "setcontext"), saved=context
        )
    elif clues.what == "locale":
        function, every = of("locale", "setlocale"), of("locale", "LC_ALL")
        saved = f"{function}({every})"
        yield Guard(subject="the locale", function=function, arguments=(every,), saved=saved)
    elif clues.what == "signal" and clues.subject.isidentifier():
        number = of("signal", clues.subject)
        saved = f"{of('signal', 'getsignal')}({number})"
        subject = f"the {clues.subject} handler"
        yield Guard(
            subject=subject, function=of("signal", "signal"), arguments=(number,), saved=saved
        )
    elif clues.what in ("setting", "random") and setter in _FOR_SETTINGS and not clues.path:
        home, _, name = setter.partition(".")
        saved = f"{of(home, _FOR_SETTINGS[setter])}()"
        subject = f"the {name.removeprefix('set').lower()} of {home}"
        yield Guard(subject=subject, function=of(home, name), saved=saved)
