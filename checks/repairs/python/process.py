"""The guards that put back what belongs to the whole process."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python.guards import RESTORED, Guard
from flakewarden.checks.repairs.python.reach import Reach

_FOR_SETTINGS = {
    "sys.setrecursionlimit": "getrecursionlimit",
    "sys.setswitchinterval": "getswitchinterval",
    "sys.settrace": "gettrace",
    "sys.setprofile": "getprofile",
    "socket.setdefaulttimeout": "getdefaulttimeout",
    "decimal.setcontext": "getcontext",
    "logging.setLoggerClass": "getLoggerClass",
}


def _logger(reach: Reach) -> str:
    name = reach.module.string(reach.clues.subject) if reach.clues.subject else ""
    return f"{reach.imports.of('logging', 'getLogger')}({name})"


def bare_logger(reach: Reach) -> Iterator[Guard]:
    """For a test that counts on being the first to give it a handler or filter."""
    clues = reach.clues
    if clues.subject and clues.path and (part := clues.path[-1].name) in ("handlers", "filters"):
        given = (_logger(reach), reach.module.string(part), "[]")
        yield Guard(
            subject=f"the logger's {part}",
            monkeypatch=(f"monkeypatch.setattr({', '.join(given)})",),
            manager=reach.imports.patcher("object", *given),
        )


def of_logger(reach: Reach) -> Iterator[Guard]:
    clues, logger = reach.clues, _logger(reach)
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


def of_process(reach: Reach) -> Iterator[Guard]:
    clues, of = reach.clues, reach.imports.of
    if clues.what == "variable":
        yield Guard(
            subject="the environment", manager=reach.imports.patcher("dict", of("os", "environ"))
        )
    elif clues.what == "cwd":
        here = f"{of('os', 'getcwd')}()"
        line = f"monkeypatch.chdir({here}){RESTORED}"
        yield Guard(subject="the cwd", monkeypatch=(line,), function=of("os", "chdir"), saved=here)
    elif clues.what == "module":
        yield Guard(
            subject="sys.modules", manager=reach.imports.patcher("dict", of("sys", "modules"))
        )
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
    elif clues.what == "setting" and clues.subject in _FOR_SETTINGS:
        home, _, name = clues.subject.partition(".")
        saved = f"{of(home, _FOR_SETTINGS[clues.subject])}()"
        subject = f"the {name.removeprefix('set').lower()} of {home}"
        yield Guard(subject=subject, function=of(home, name), saved=saved)
