"""The words of `go test` and of gotestsum, taken apart."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

Flags = list[tuple[str, str]]  # a switch that is given no value has "true"

BENCHMARK = "Benchmark"  # how the name of one starts

# `go test` hands these to the test binary, and keeps the others.
_BINARY_SWITCHES = {"artifacts", "benchmem", "failfast", "fullpath", "short", "v"}
_BINARY_VALUES = {
    *("bench", "benchtime", "blockprofile", "blockprofilerate", "count", "coverprofile", "cpu"),
    *("cpuprofile", "fuzz", "fuzzminimizetime", "fuzztime", "list", "memprofile"),
    *("memprofilerate", "mutexprofile", "mutexprofilefraction", "outputdir", "parallel", "run"),
    *("shuffle", "skip", "timeout", "trace"),
}
FOR_BINARY = _BINARY_SWITCHES | _BINARY_VALUES
_SWITCHES = _BINARY_SWITCHES | {
    *("a", "asan", "buildvcs", "c", "cover", "h", "help", "i", "json", "linkshared"),
    *("modcacherw", "msan", "n", "race", "trimpath", "work", "x"),
}
_VALUES = _BINARY_VALUES | {
    *("C", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "exec", "gccgoflags"),
    *("gcflags", "installsuffix", "ldflags", "mod", "modfile", "o", "overlay", "p", "pgo"),
    *("pkgdir", "tags", "toolexec", "vet"),
}
_RUNS_NO_TEST = ("c", "h", "help", "i", "list", "n")

_GOTESTSUM = re.compile(r"(?:.*[/\\])?gotestsum(?:\.exe|@.*)?", re.IGNORECASE)
_GO = re.compile(r"(?:.*[/\\])?go(?:1\.[\d.]+)?(?:\.exe)?", re.IGNORECASE)
_GOTESTSUM_VALUES = {
    *("f", "format", "format-icons", "hide-summary", "jsonfile", "jsonfile-timing-events"),
    *("junitfile", "junitfile-project-name", "junitfile-testcase-classname"),
    *("junitfile-testsuite-name", "max-fails", "no-summary", "packages", "post-run-command"),
    *("rerun-fails-max-failures", "rerun-fails-report"),
}


class Invocation(NamedTuple):
    """A command that runs Go's tests."""

    program: list[str]  # its words up to the first of its own flags
    flags: Flags  # those that `go test` knows
    packages: list[str]
    rest: list[str]  # for the tests themselves
    gotestsum: dict[str, str] | None = None  # its own flags, if it is the program

    def as_go_test(self, flags: Flags, packages: Sequence[str]) -> list[str]:
        program = self.program if self.gotestsum is None else ["go", "test"]
        return [*program, *spelt(flags), *packages, *(["-args", *self.rest] if self.rest else ())]


def read_invocation(words: Sequence[str]) -> Invocation | None:
    """None for any other command, and for one that only builds or lists tests."""
    if not (length := program_length(words)):
        return None
    program, after = list(words[:length]), words[length:]
    if _GOTESTSUM.fullmatch(program[-1]):
        found = _read_gotestsum(program, after)
    else:
        skipped = _past_folder(after, 0)  # Go takes -C only as the first flag
        found = _read_go_test([*program, *after[:skipped]], after[skipped:])
    return found if found and not any(is_on(found.flags, one) for one in _RUNS_NO_TEST) else None


def program_length(words: Sequence[str]) -> int:
    """How many of the first words say `go test` or start gotestsum. 0 if they do neither."""
    if words and _GOTESTSUM.fullmatch(words[0]):
        return 1
    if not words or not _GO.fullmatch(words[0]):
        return 0
    verb, *after = words[(at := _past_folder(words, 1)) :] or [""]
    if verb in ("run", "tool"):
        named = next((n for n, word in enumerate(after) if not word.startswith("-")), None)
        return at + 2 + named if named is not None and _GOTESTSUM.fullmatch(after[named]) else 0
    return at + 1 if verb == "test" else 0


def read_goflags(text: str) -> Flags:
    words = (word.strip("'\"") for word in re.findall(r"'[^']*'|\"[^\"]*\"|\S+", text))
    return [flag for word in words for flag in _read_go_test([], [word]).flags]


def is_on(flags: Flags, name: str) -> bool:
    return dict(flags).get(name, "").lower() not in ("", "0", "f", "false")


def without(flags: Flags, names: Collection[str]) -> Flags:
    return [flag for flag in flags if flag[0] not in names]


def spelt(flags: Iterable[tuple[str, str]], prefix: str = "-") -> list[str]:
    return [f"{prefix}{name}={value}" for name, value in flags]


def left_undone(invocation: Invocation, goflags: Flags, failing: Collection[str]) -> str | None:
    """What the command asks for, and Go does not do once these tests have failed."""
    passed_on = read_goflags(" ".join(w for w in invocation.rest if w.startswith("-test.")))
    flags = [*goflags, *invocation.flags, *passed_on]
    if is_on(flags, "failfast"):
        return "-failfast ended the run at the first failure"
    if dict(flags).get("fuzz"):
        return "Go does no fuzzing after a failure; give -fuzz a command of its own"
    if dict(flags).get("bench") and not all(test.startswith(BENCHMARK) for test in failing):
        return "Go runs no benchmark after a failing test; give -bench a command of its own"
    return None


def _past_folder(words: Sequence[str], at: int) -> int:
    name, equals, _ = words[at].partition("=") if at < len(words) else ("", "", "")
    return at + (1 if equals else 2) if name in ("-C", "--C") else at


def _read_go_test(program: list[str], words: Sequence[str]) -> Invocation:
    found, left = Invocation(program, [], [], []), iter(words)
    for word in left:
        name, equals, value = word.lstrip("-").partition("=")
        if name.removeprefix("test.") in FOR_BINARY:
            name = name.removeprefix("test.")
        if word in ("-args", "--args"):
            found.rest.extend(left)
        elif word == "--":
            found.rest.extend((word, *left))
        elif not word.startswith("-"):
            # A flag that Go does not know ends the list of packages.
            (found.rest if found.rest else found.packages).append(word)
        elif name in _SWITCHES | _VALUES:
            value = value if equals else "true" if name in _SWITCHES else next(left, "")
            found.flags.append((name, value))
        else:
            found.rest.append(word)
    return found


def _read_gotestsum(program: list[str], words: Sequence[str]) -> Invocation | None:
    own, left = {}, list(words)
    while left and left[0].startswith("-") and (word := left.pop(0)) != "--":
        name, equals, value = word.lstrip("-").partition("=")
        takes_next = not equals and name in _GOTESTSUM_VALUES and left
        own[name] = left.pop(0) if takes_next else value if equals else "true"
    if [*words[:1]] in (["tool"], ["help"]) or own.keys() & {"h", "help", "version", "watch"}:
        return None
    inner = read_invocation(left) if "raw-command" in own else None
    found = inner or _read_go_test(program, left)
    packages = [*found.packages, *own.get("packages", "").split()] or ([] if left else ["./..."])
    return found._replace(program=program, packages=packages, gotestsum=own)
