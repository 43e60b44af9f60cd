"""The conditions under which both sides of a reproduction run, and those that are refused."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from flakewarden.checks.attempts.bar import MAX_RUNS
from flakewarden.checks.attempts.shims import is_builtin, read_builtin
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import MASK, Redactor, names_credential

DEFAULT_TIMEOUT = 600
MAX_TIMEOUT = 86_400
MAX_SEED = 2**32 - 1
MAX_PROCESSES = 256

# Which other tests run: none, those before it in the suite's order, or all of them before it.
Selection = Literal["alone", "in-suite", "last"]

_RUN_DIRS = ("HOME", "TMPDIR", "TMP", "TEMP")
_PRELOADS = ("NODE_OPTIONS", "PYTEST_PLUGINS", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES")
# FLAKEWARDEN_ covers the variables that name a run's output folder.
_RESERVED_PREFIXES = ("GIT_", "FLAKEWARDEN_", "JEST_JUNIT_OUTPUT")


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """How a test is to be run: the flags of `reproduce`, as data."""

    runs: int | None = None  # a side, as asked for; None is the policy's minimum
    env: dict[str, str] = field(default_factory=dict)
    setup: str | None = None
    alongside: str | None = None
    preload: str | None = None  # a built-in shim, or a path whose bytes travel beside this
    order_seed: int | None = None
    after: tuple[str, ...] = ()
    twice: bool = False
    load: int = 0
    copies: int = 1  # of the test in one run, which share its HOME and TMPDIR
    jobs: int = 1  # runs at a time
    timeout: int = DEFAULT_TIMEOUT
    command: str | None = None

    def flags(self) -> list[str]:
        """The arguments that ask `reproduce` for these conditions."""
        words: list[str] = []
        for name, default in vars(Conditions()).items():
            value, flag = getattr(self, name), f"--{name.replace('_', '-')}"
            if value == default:
                continue
            if name == "twice":
                words.append(flag)
            elif name == "env":
                words += [word for pair in value.items() for word in (flag, "=".join(pair))]
            elif name == "after":
                words += [word for test in value for word in (flag, test)]
            else:
                words += [flag, str(value)]
        return words

    def surroundings(self) -> "Conditions":
        """Only what the test needs in order to run at all, without what provokes its failure."""
        return Conditions(
            env=self.env,
            setup=self.setup,
            alongside=self.alongside,
            timeout=self.timeout,
            command=self.command,
        )

    def redacted(self, redactor: Redactor) -> "Conditions":
        redact = redactor.redact
        return replace(
            self,
            env={name: _redact_variable(name, value, redact) for name, value in self.env.items()},
            after=tuple(map(redactor.redact_name, self.after)),
            setup=self.setup and redact(self.setup),
            alongside=self.alongside and redact(self.alongside),
            command=self.command and redact(self.command),
        )


def _redact_variable(name: str, value: str, redact: Callable[[str], str]) -> str:
    # A password such as `test` is not looked for in text, but here its name gives it away.
    return MASK if value and names_credential(name) else redact(value)


def is_reserved(variable: str) -> bool:
    """Whether the harness sets this variable itself, so that no request may."""
    name = variable.strip().upper()
    return (
        name in _RUN_DIRS + _PRELOADS
        or name.startswith(_RESERVED_PREFIXES)
        or (name.startswith("XDG_") and name.endswith("_HOME"))
    )


def read_variable(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not equals:
        # Only the start is shown: what was typed may be a credential.
        raise BadInput(f"--env takes NAME=VALUE, and the one that starts {name[:4]!r} has no '='")
    return name.strip(), value


def check_conditions(conditions: Conditions, shim: bytes | None = None) -> None:
    """Raises BadInput for conditions that the harness will not run."""
    for name in conditions.env:
        if is_reserved(name):
            hint = "use --preload" if name.upper() in _PRELOADS else "each run has its own"
            raise BadInput(f"the variable {name} is reserved: {hint}")
        if not re.fullmatch(r"[A-Za-z_][\w.-]*", name):
            raise BadInput(f"{name!r} is not the name of an environment variable")
    if conditions.preload and is_builtin(conditions.preload):
        read_builtin(conditions.preload)
    for flag, value, least, most in (
        ("--runs", conditions.runs, 1, MAX_RUNS),
        ("--order-seed", conditions.order_seed, 0, MAX_SEED),
        ("--load", conditions.load, 0, MAX_PROCESSES),
        ("--copies", conditions.copies, 1, MAX_PROCESSES),
        ("--jobs", conditions.jobs, 1, MAX_PROCESSES),
        ("--timeout", conditions.timeout, 1, MAX_TIMEOUT),
    ):
        if value is not None and not least <= value <= most:
            raise BadInput(f"{flag} must be from {least} to {most:,}, not {value}")
    for what, text in (
        ("the set-up command", conditions.setup),
        ("the command alongside", conditions.alongside),
        ("the test command", conditions.command),
        ("the shim", shim and shim.decode(errors="replace")),
    ):
        if removals := unsafe_removals(text or ""):
            raise BadInput(
                f"{what} runs `rm -r` on {removals[0].target}: remove only a fixed path outside "
                "the home folder, or a variable set from `mktemp -d`"
            )


@dataclass(frozen=True)
class Removal:
    """An unsafe `rm -r` in a command or a shim."""

    line: int
    target: str


_RM = re.compile(r"""(?<![\w.$-])rm(?:["'],)?[ \t]+((?:\\\r?\n|[^;&|\n])*)""")
_RECURSIVE = re.compile(r"""(?:^|[\s"'])(?:-[dfiIv]*[rR][dfiIrRv]*|--recursive)\b""")
_COMMENT = re.compile(r"\s#\s.*")
_REDIRECTION = re.compile(r"\d*>+\s*\S+")
_HOME = re.compile(
    r"""(?<![^\s"'`])(?:~[\w-]*|/root|/(?:home|Users)(?:/[\w.*-]+)?)(?=/|$|[\s"'`)])"""
    r"|\bhomedir\(\)|\bPath\.home\(\)"
)
_VARIABLE = re.compile(
    r"""\$\{?(?P<shell>\w+|[@*])\}?|\$\((?!\s*mktemp\b)"""
    r"""|(?<!\$)\{(?P<interpolated>[A-Za-z_]\w*)[\w.()]*\}"""
    r"""|["']\s*\+\s*(?P<joined>[A-Za-z_]\w*)"""
)
_FRESH_FOLDER = re.compile(r"""["']?(?:\$\(|`)\s*mktemp\b[^)`]*\s(?:-q?d|--directory)|.*mkdtemp""")


def unsafe_removals(text: str) -> list[Removal]:
    """Each `rm -r` of the home folder, or of a variable that may be empty or point anywhere.

    A lint: it reads text and follows no logic, so it confines nothing.
    """
    found = []
    for command in _RM.finditer(text):
        arguments = _REDIRECTION.sub("", _COMMENT.sub("", command[1]))
        if not _RECURSIVE.search(arguments):
            continue
        targets = [home[0] for home in _HOME.finditer(arguments)] + [
            name if use.lastgroup == "joined" else use[0]
            for use in _VARIABLE.finditer(arguments)
            if not _is_fresh(name := use[use.lastgroup or 0], text[: command.start()])
        ]
        if targets:
            found.append(Removal(text.count("\n", 0, command.start()) + 1, targets[0]))
    return found


def _is_fresh(variable: str, before: str) -> bool:
    values = re.findall(rf"(?<![\w$]){re.escape(variable)} ?= ?([^;\n]*)", before)
    return bool(values) and _FRESH_FOLDER.match(values[-1]) is not None
