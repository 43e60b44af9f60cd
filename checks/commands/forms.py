"""The slash commands, and how each is written."""

from dataclasses import dataclass, field

from flakewarden.checks.attempts.conditions import Conditions


@dataclass(frozen=True)
class StatusCommand:
    test: str | None = None


@dataclass(frozen=True)
class HelpCommand:
    pass


@dataclass(frozen=True)
class LeaseCommand:
    test: str
    reason: str
    owner: str | None = None  # @user or @org/team
    days: int | None = None
    # Without quotes the name may run on into the reason, which `with_known_test` settles.
    quoted: bool = False
    by_cause: bool = False  # `test` is the cause: a file, or a test
    comma: bool = field(default=False, compare=False)  # follows the name, so another may


@dataclass(frozen=True)
class RenewCommand:
    reason: str
    days: int | None = None


@dataclass(frozen=True)
class ReleaseCommand:
    test: str | None = None


@dataclass(frozen=True)
class CloseCommand:
    """`/flake close`, which has either a test or runs."""

    test: str | None
    reason: str
    run: str | None = None
    coverage_lost: str | None = None
    reset_looks: bool = False
    quoted: bool = False  # as in LeaseCommand
    more_runs: tuple[str, ...] = ()  # an outage may span several


@dataclass(frozen=True)
class AdoptCommand:
    pass


@dataclass(frozen=True)
class OverrideCommand:
    reason: str


@dataclass(frozen=True)
class ApproveCommand:
    pass


@dataclass(frozen=True)
class ReproduceCommand:
    test: str | None = None
    conditions: Conditions = field(default_factory=Conditions)  # never with shell text
    alongside: str | None = None  # a name from the policy
    commit: str | None = None  # an id, perhaps abbreviated


@dataclass(frozen=True)
class MeasureCommand:
    test: str
    runs: int | None = None


@dataclass(frozen=True)
class DiagnoseCommand:
    test: str
    runs: int | None = None


@dataclass(frozen=True)
class FixCommand:
    test: str
    commit: str | None = None


@dataclass(frozen=True)
class ScreenCommand:
    commit: str | None = None


@dataclass(frozen=True)
class HuntCommand:
    pass


@dataclass(frozen=True)
class ReplayCommand:
    test: str
    seed: str | None = None
    commit: str | None = None


@dataclass(frozen=True)
class MoveCommand:
    old: str
    new: str


Command = (
    StatusCommand
    | HelpCommand
    | LeaseCommand
    | RenewCommand
    | ReleaseCommand
    | CloseCommand
    | AdoptCommand
    | OverrideCommand
    | ApproveCommand
    | ReproduceCommand
    | MeasureCommand
    | DiagnoseCommand
    | FixCommand
    | ScreenCommand
    | HuntCommand
    | ReplayCommand
    | MoveCommand
)


@dataclass(frozen=True)
class Mistake:
    """A command that cannot be read."""

    cause: str  # may repeat what was typed, so it is the user's text
    form: str


@dataclass(frozen=True)
class Usage:
    form: str
    where: str
    effect: str


_PULL, _ANYWHERE = "a pull request", "a pull request or an issue"

USAGE = {
    "status": Usage("/flake status [test]", _ANYWHERE, "gives the verdict, with its reasons"),
    "help": Usage("/flake help", _ANYWHERE, "lists these commands"),
    "lease": Usage(
        "/flake lease <tests or cause=X> [owner=@name] [days=N] <reason>",
        _ANYWHERE,
        "opens a pull request that gives flaky tests an owner and an end date (a lease), "
        "so that they block nothing until then",
    ),
    "renew": Usage(
        "/flake renew [days=N] <reason>",
        "a lease's expiry issue",
        "opens a pull request that extends the lease",
    ),
    "release": Usage(
        "/flake release [test]", _ANYWHERE, "opens a pull request that removes the lease"
    ),
    "close": Usage(
        '/flake close <test or run=URL> <reason> [coverage_lost="..."] [reset_looks]',
        _ANYWHERE,
        "opens a pull request that writes off failures which no fix can explain",
    ),
    "adopt": Usage(
        "/flake adopt", "an issue", "opens one pull request that leases every red flaky test"
    ),
    "override": Usage(
        "/flake override <reason>", _PULL, "asks to let this commit through in an emergency"
    ),
    "approve": Usage(
        "/flake approve", _PULL, "approves, as a second person, what the check waits for"
    ),
    "reproduce": Usage(
        "/flake reproduce [test] [runs=N] [env=K=V] [order-seed=N] [after=TEST] [twice] [load=N] "
        "[copies=N] [jobs=N] [timeout=S] [preload=PATH] [alongside=NAME] [commit=SHA]",
        _ANYWHERE,
        "shows on your runner that the test fails before a fix, and not after it",
    ),
    "measure": Usage(
        "/flake measure <test> [runs=N]", _ANYWHERE, "finds its rate, alone and in its suite"
    ),
    "diagnose": Usage(
        "/flake diagnose <test> [runs=N]",
        _ANYWHERE,
        "finds what makes it fail, and why",
    ),
    "fix": Usage(
        "/flake fix <test> [commit=SHA]", _ANYWHERE, "opens a pull request with a proven repair"
    ),
    "screen": Usage(
        "/flake screen [commit=SHA]", _PULL, "looks for flakes among its new and edited tests"
    ),
    "hunt": Usage("/flake hunt", "an issue", "looks for flakes in all of the default branch"),
    "replay": Usage(
        "/flake replay <property> [seed=N] [commit=SHA]",
        _PULL,
        "shrinks a property's failure, and replays it in two worktrees",
    ),
    "move": Usage("/flake move <old> => <new>", _PULL, "records that a test or a folder moved"),
}
