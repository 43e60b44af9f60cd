"""Reads stack frames, innermost first, and picks those of the test's own file."""

import re
from functools import lru_cache
from typing import NamedTuple

from flakewarden.checks.runs.upload import Failure

_PYTHON = re.compile(r'[\s|]*+File "(?P<file>[^"]++)", line (?P<line>\d++), in (?P<function>\S++)$')
_PYTEST = re.compile(
    r"\s*+(?!E )(?P<file>(?:[A-Za-z]:)?[^:]++)(?<=\.py):(?P<line>\d++):"
    r"(?: in (?P<function>\S++)| \w++)?$"
)
_DEF = re.compile(r" *+(?:async )?def (\w++)")
_MARKED = re.compile(r"\s*+> ")
_WORD_END = re.compile(r"[^\w-]")
_RUBY = re.compile(r"[\s#]*+(?P<file>(?:[A-Za-z]:)?[^:]++:\d++):in [`'](?P<function>[^']*+)'$")
_OTHERS = (
    # .NET, then V8 and the JVM, then V8 without a name, then vitest.
    re.compile(r"\s*+at (?P<function>[^(]++)\([^)]*+\) in (?P<file>.+:line \d++)$"),
    re.compile(r"\s*+at (?P<function>[^(]++)\((?P<file>.*)\)(?: \{)?$"),
    re.compile(r"\s*+at (?:async )?(?P<function>)(?P<file>.+:\d++)$"),
    re.compile(r"\s*+\u276f (?:(?P<function>(?:new |async )?[^\s/]++) )?(?P<file>.+:\d++)$"),
    _RUBY,
)
_POSITION = re.compile(r":(?:line )?(\d{1,9})(?::\d{1,9})?$")
_LIBRARY = re.compile(
    r"node_modules/|-packages/|/lib/python\d|/Lib/|/gems/|^node:|^internal/|^<|^index \d|^native$"
)
_JVM = (".java", ".kt", ".groovy", ".scala")
_JVM_OR_DOTNET = (*_JVM, ".cs", ".fs", ".vb", "Source", "Method")
_TEST_FILE = re.compile(r"^test_|[._](?:test|spec|cy)\.")
# Compilers and runtimes number these, so their names move when the file is edited.
_UNNAMED = re.compile(r"^<\w+>$|^lambda\$|^block |^<top |^__vi|^_callee|^eval$|^\d*$")
_DOTNET_ASYNC = re.compile(r"<(\w++)>")


class Frame(NamedTuple):
    file: str
    function: str  # empty when it has no name
    statement: str = ""  # the first line of it; only Python prints one
    line: str = ""  # its number
    in_library: bool = False


def is_python(trace: list[str]) -> bool:
    return any(_PYTEST.match(line) or _PYTHON.match(line) for line in trace if ".py" in line)


def is_ruby(line: str) -> bool:
    return bool(_RUBY.match(line))


def read(trace: list[str]) -> list[Frame]:
    if frames := _python(trace):
        return frames[::-1]
    for line in trace:
        if line == "stack backtrace:":  # Rust's, which is there only with RUST_BACKTRACE
            break
        if frames and line.lstrip().startswith(("Caused by:", "Retry #")):
            break
        if found := next(filter(None, (shape.match(line) for shape in _OTHERS)), None):
            frames.append(_frame(found["file"], found["function"] or ""))
    return frames


def in_test_file(frames: list[Frame], failure: Failure) -> list[Frame]:
    ours = [frame for frame in frames if not frame.in_library]
    # A JVM test's file is found from its class, and leases hold locations from before it was.
    if failure.file and not failure.file.endswith(_JVM):
        return [frame for frame in ours if _name(frame.file) == _name(failure.file)]
    # An identity without a file usually names the class or module that the file is called after.
    words = set(_WORD_END.split(failure.test))
    named = [frame for frame in ours if _name(frame.file).partition(".")[0] in words]
    tests = [frame for frame in ours if _TEST_FILE.search(_name(frame.file))]
    return [frame for frame in ours if frame.file == (tests or named)[-1].file] if tests else named


def _python(trace: list[str]) -> list[Frame]:
    """The frames of a Python traceback, outermost first.

    The short styles name a frame above its source. pytest's long style does so below it.
    """
    frames = []
    start = 0  # of the lines since the last frame
    for at, line in enumerate(trace):
        if ".py" not in line or not (found := _PYTHON.match(line) or _PYTEST.match(line)):
            continue
        place = f"{found['file']}:{found['line'][:9]}"
        if found["function"]:
            frames.append(_frame(place, found["function"], "".join(trace[at + 1 : at + 2])))
        else:
            frames.append(_frame(place, *_marked(trace[start:at])))
        start = at + 1
    return frames


def _marked(excerpt: list[str]) -> tuple[str, str]:
    """The function and statement of a long entry, which starts at the function's own `def`."""
    marked = next(filter(_MARKED.match, excerpt), "").lstrip()[1:]
    found = next(filter(None, map(_DEF.match, excerpt)), None) or _DEF.match(marked)
    return found[1] if found else "", marked


@lru_cache(maxsize=256)  # failures share the frames of helpers and libraries
def _frame(place: str, function: str, statement: str = "") -> Frame:
    file, line, *_ = *_POSITION.split(place.replace("\\", "/")), ""
    function = function.strip().removeprefix("async ").partition(" [as ")[0]
    owner, _, name = function.replace("#", ".").rpartition(".")
    if file.endswith(_JVM_OR_DOTNET):
        if found := _DOTNET_ASYNC.search(function):
            name = found[1]
        if owner.startswith(("org.junit.", "org.testng.", "java.", "jdk.", "sun.", "System.")):
            file = "<runtime>"
        elif "." not in file:
            file = owner.rpartition(".")[2]
    unnamed = _UNNAMED.search(name) or function.startswith("block ")
    in_library = bool(_LIBRARY.search(file))
    return Frame(file, "" if unnamed else name, statement.strip(), line, in_library)


def _name(file: str) -> str:
    return file.rpartition("/")[2]
