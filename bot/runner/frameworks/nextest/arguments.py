"""The arguments of `cargo nextest run`, and which of nextest's steps each is for."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

_ALIASES = {
    "-p": "--package",
    "-F": "--features",
    "-r": "--release",
    "-E": "--filterset",
    "--filter-expr": "--filterset",
    "-j": "--test-threads",
    "--jobs": "--test-threads",
    "-P": "--profile",
    "-R": "--rerun",
    "--ff": "--fail-fast",
    "--nff": "--no-fail-fast",
    "--nocapture": "--no-capture",
}


def _flags(names: str) -> frozenset[str]:
    return frozenset(name if name.startswith("-") else f"--{name}" for name in names.split())


# `cargo metadata` takes these too.
FINDING = _flags("manifest-path config -Z frozen locked offline")
_BUILDING_VALUES = _flags(
    "package exclude bin example test bench features build-jobs cargo-profile target target-dir"
    " manifest-path config -Z cargo-message-format"
)
# Cargo's own, which nextest refuses beside binaries that are already built.
BUILDING = (
    FINDING
    | _BUILDING_VALUES
    | _flags(
        "workspace all lib bins examples tests benches all-targets all-features release timings"
        " no-default-features unit-graph cargo-quiet cargo-verbose ignore-rust-version"
        " future-incompat-report"
    )
)
STOPPING = _flags("fail-fast no-fail-fast max-fail")
REPEATING = _flags("retries stress-count stress-duration")
_RUNNING_VALUES = REPEATING | _flags(
    "test-threads flaky-result max-fail debugger tracer no-tests failure-output success-output"
    " status-level final-status-level show-progress max-progress-running message-format"
    " message-format-version"
)
# Those that `cargo nextest list` lacks.
RUNNING = (
    STOPPING
    | _RUNNING_VALUES
    | _flags("no-run no-capture no-output-indent hide-progress-bar no-input-handler")
)
SELECTING = _flags("filterset partition")
_WITH_A_VALUE = (
    _BUILDING_VALUES
    | _RUNNING_VALUES
    | SELECTING
    | _flags(
        "color rerun run-ignored platform-filter archive-file archive-format extract-to profile"
        " cargo-metadata workspace-remap binaries-metadata target-dir-remap build-dir-remap"
        " config-file user-config-file tool-config-file"
    )
)


class _Argument(NamedTuple):
    flag: str  # its long name; empty for a filter
    value: str
    words: tuple[str, ...]


class Arguments(NamedTuple):
    """A command that has nextest run tests, taken apart."""

    start: Sequence[str]  # up to and with `nextest`
    options: Sequence[_Argument]
    rest: Sequence[str]  # from `--` on
    is_direct: bool  # False behind `cargo llvm-cov`, which builds with flags of its own

    @classmethod
    def parse(cls, command: Sequence[str]) -> "Arguments | None":
        if "nextest" not in command:
            return None
        at = command.index("nextest") + 1
        start, words = command[:at], command[at:]
        end = words.index("--") if "--" in words else len(words)
        options = _options(words[:end])
        action = next((one for one in options if not one.flag), None)
        is_direct = "llvm-cov" not in start
        if action and action.value in ("run", "r"):
            options.remove(action)
        elif is_direct:
            return None
        return cls(start, options, words[end:], is_direct)

    def values(self, flag: str) -> list[str]:
        return [one.value for one in self.options if one.flag == flag]

    def last(self, flag: str) -> str | None:
        return next(reversed(self.values(flag)), None)

    def only(self, flags: Collection[str]) -> list[str]:
        return [word for one in self.options if one.flag in flags for word in one.words]

    def without(self, flags: Collection[str]) -> "Arguments":
        return self._replace(options=[one for one in self.options if one.flag not in flags])

    def command(self, action: str, *added: str) -> list[str]:
        words = (word for one in self.options for word in one.words)
        return [*self.start, action, *words, *added, *self.rest]

    @property
    def cargo(self) -> list[str]:
        """What starts Cargo, with its toolchain."""
        *before, last = self.start[:-1] or ["cargo"]
        return [*before, "cargo" if PurePath(last).stem == "cargo-nextest" else last]


def _options(words: Sequence[str]) -> list[_Argument]:
    found, waiting = [], iter(words)
    for word in waiting:
        if not (parts := re.fullmatch(r"(--[\w-]+|-\w)(=?)(.*)", word, re.DOTALL)):
            found.append(_Argument("", word, (word,)))
            continue
        flag = _ALIASES.get(parts[1], parts[1])
        takes_next = flag in _WITH_A_VALUE and parts[1] == word
        value = next(waiting, None) if takes_next else None
        own = (word,) if value is None else (word, value)
        found.append(_Argument(flag, value or parts[3], own))
    return found
