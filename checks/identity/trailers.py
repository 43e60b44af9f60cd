"""The trailers with which a commit or a pull request declares a fix or a move."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, groupby, islice

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, is_inside, without_parameters
from flakewarden.checks.text.documents import nearest, shown
from flakewarden.checks.text.markdown import unfenced_lines
from flakewarden.checks.text.quoting import (
    QUOTE_MARKS,
    QUOTED,
    is_inert,
    json_string,
    repository_path,
    unquote,
)

MECHANISMS = (
    "shared-state",
    "order-dependence",
    "clock",
    "randomness",
    "unawaited-async",
    "network",
    "resource-collision",
    "fixed-sleep",
    "load-dependence",
)
FORMS = (
    "Flake-cause: <test> => <path>[, <path>...][ @ <fix commit>]",
    "Flake-mechanism: <mechanism>",
    "Flake-move: <old> => <new>",
)
MAX_TRAILERS = 1_000
MAX_TRAILER_CHARS = 10_000

_KEYS = ("cause", "mechanism", "move")
_TRAILER = re.compile(
    r"\s*+(?>(?:[-*+•]|\d+[.)])\s++)*+\**(?P<key>flak[ey][-_](?P<kind>\w+))\**\s*:\**(?P<value>.*)",
    re.IGNORECASE,
)
_BARE_START = rf"[^\s{QUOTE_MARKS}]"
_ARROW = re.compile(rf"({QUOTED}|(?!=>){_BARE_START}(?>(?!=>).)*+)\s*=>(.*)")
_PATH = re.compile(rf"\s*({QUOTED}|(?!,|@ ){_BARE_START}(?>(?!=>|\s@(?:\s|$))[^,])*+)\s*")
_QUOTING = "a name with =>, a comma or ' @ ' in it is written as a JSON string"


@dataclass(frozen=True)
class Claim:
    """A declared fix: the test, the files that hold the fix, and the mechanism."""

    test: str
    causes: tuple[str, ...]
    fix: str | None  # a commit id, perhaps abbreviated; None for whatever carries the claim
    mechanism: str


@dataclass(frozen=True)
class Move:
    """A declared change of name: of a test, a group, a file or a folder."""

    old: str
    new: str

    def apply(self, identity: str) -> str | None:
        """The new identity of a test that moved, by itself or with its group, file or folder.

        A move that names no project holds in every project.
        """
        if (moved := self._as_written(identity)) is not None or not identity.startswith("["):
            return moved
        test = TestId.parse(identity)
        if not test.project or not (moved := self._as_written(str(test._replace(project="")))):
            return None
        new = TestId.parse(moved)
        keeps_project = new.notation is test.notation and not new.project
        return str(new._replace(project=test.project)) if keeps_project else moved

    def _as_written(self, identity: str) -> str | None:
        if self.old in (identity, without_parameters(identity)) or is_inside(identity, self.old):
            return self.new + identity.removeprefix(self.old)
        folder = f"{self.old.rstrip('/')}/"
        if identity.startswith(folder) and not TestId.parse(folder).path:
            return f"{self.new.rstrip('/')}/{identity.removeprefix(folder)}".removeprefix("./")
        return None


@dataclass(frozen=True)
class Claims:
    """All that one message declares."""

    fixes: tuple[Claim, ...] = ()
    moves: tuple[Move, ...] = ()
    problems: tuple[str, ...] = ()  # one for each trailer that counts for nothing


@dataclass(frozen=True)
class _Trailer:
    block: int  # trailers with no other text between them share a block
    line: int
    kind: str
    value: str


def read_claims(message: str) -> Claims:
    """The fixes and moves that a message declares.

    Never raises: what is malformed is left out, and named in `problems`.
    """
    trailers = list(islice(_trailers(message), MAX_TRAILERS + 1))
    if len(trailers) > MAX_TRAILERS:
        problem = f"line {trailers[-1].line}: a message may have at most {MAX_TRAILERS:,} trailers"
        return Claims(problems=(problem,))
    mechanisms = _mechanisms([t for t in trailers if t.kind in ("cause", "mechanism")])
    used = {mechanism for named in mechanisms.values() for mechanism in named}
    fixes, moves, problems = [], [], []
    for trailer in trailers:
        try:
            if len(trailer.value) > MAX_TRAILER_CHARS:
                raise BadInput(f"a trailer may have at most {MAX_TRAILER_CHARS:,} characters")
            if trailer.kind == "cause":
                fixes.append(_claim(trailer.value, mechanisms[trailer]))
            elif trailer.kind == "move":
                moves.append(read_move(trailer.value))
            elif trailer.kind != "mechanism":
                raise BadInput(f"the nearest known trailer is Flake-{nearest(trailer.kind, _KEYS)}")
            elif trailer not in used:
                raise BadInput("this Flake-mechanism has no Flake-cause line to go with it")
        except BadInput as error:
            problems.append(f"line {trailer.line}: {error}")
    return Claims(tuple(dict.fromkeys(fixes)), tuple(dict.fromkeys(moves)), tuple(problems))


def read_move(text: str) -> Move:
    """Reads `<old> => <new>`, or raises BadInput."""
    old, rest = _split_at_arrow(text, "<old> => <new>")
    if not re.fullmatch(rf"{QUOTED}|(?!.*=>){_BARE_START}.*", rest) or not unquote(rest):
        raise BadInput(f"a move needs one new name after =>; {_QUOTING}")
    if old == unquote(rest):
        raise BadInput("the move's old and new names are the same")
    return Move(old, unquote(rest))


def write_claim(claim: Claim) -> str:
    causes = ", ".join(map(_written, claim.causes))
    fix = f" @ {claim.fix}" if claim.fix else ""
    return (
        f"Flake-cause: {_written(claim.test)} => {causes}{fix}\nFlake-mechanism: {claim.mechanism}"
    )


def write_move(move: Move) -> str:
    return f"Flake-move: {_written(move.old)} => {_written(move.new)}"


def _written(name: str) -> str:
    plain = is_inert(name) and not re.search(rf"=>|[,\\]|^[ {QUOTE_MARKS}]| $", name)
    return name if plain else json_string(name)


def _trailers(message: str) -> Iterator[_Trailer]:
    if not re.search(r"flak[ey][-_]", message, re.IGNORECASE):
        return
    lines = unfenced_lines(message)
    block = 0
    next_unread = 0
    for index, line in enumerate(lines):
        found = _TRAILER.match(line)
        if found and get_close_matches(found["kind"].lower(), _KEYS, cutoff=0.75):
            value, next_unread = _unfolded(found["value"].strip(), lines, index + 1)
            yield _Trailer(block, index + 1, found["kind"].lower(), value)
        elif line.strip() and index >= next_unread:
            block += 1


def _unfolded(value: str, lines: list[str], end: int) -> tuple[str, int]:
    """The trailer's whole value, and the line after it.

    A trailer that breaks off after a comma or the arrow goes on in the next line.
    """
    while value.endswith((",", "=>")) and end < len(lines) and len(value) <= MAX_TRAILER_CHARS:
        if not lines[end].strip() or _TRAILER.match(lines[end]):
            break
        value, end = f"{value} {lines[end].strip()}", end + 1
    return value, end


def _mechanisms(trailers: list[_Trailer]) -> dict[_Trailer, list[_Trailer]]:
    """The mechanism lines that go with each cause line."""
    paired: dict[_Trailer, list[_Trailer]] = {}
    apart: list[_Trailer] = []
    for _, block in groupby(trailers, lambda trailer: trailer.block):
        runs = [list(run) for _, run in groupby(block, lambda trailer: trailer.kind)]
        if sum(run[0].kind == "mechanism" for run in runs) == 1:
            runs = [list(chain(*runs))]
        # A mechanism may stand after its causes or before them.
        for at in range(0, len(runs), 2):
            pair = list(chain(*runs[at : at + 2]))
            causes = [t for t in pair if t.kind == "cause"]
            named = [t for t in pair if t.kind == "mechanism"]
            paired |= dict.fromkeys(causes, named)
            apart += [] if causes else named
    # In a description, prose may stand between the causes and their one mechanism.
    return {cause: named or apart for cause, named in paired.items()}


def _claim(text: str, mechanisms: list[_Trailer]) -> Claim:
    test, rest = _split_at_arrow(text, "<test> => <path>")
    causes = []
    while path := _PATH.match(rest):
        causes.append(_cause(path[1].strip()))
        rest = rest[path.end() :]
        if not rest.startswith(","):
            break
        rest = rest[1:]
    else:
        raise BadInput("a path is missing after => or a comma, or its quotes are not closed")
    if rest and not rest.startswith("@"):
        raise BadInput(f"cannot read {shown(rest)} as a path; {_QUOTING}")
    fix = unquote(rest[1:].strip()).lower() if rest else None
    if fix is not None and not re.fullmatch(r"[0-9a-f]{7,64}", fix):
        raise BadInput(f"after @ goes a commit's id, 7 or more hex digits; it is {shown(fix)}")
    return Claim(test, tuple(dict.fromkeys(causes)), fix, _mechanism(mechanisms))


def _split_at_arrow(text: str, form: str) -> tuple[str, str]:
    found = _ARROW.fullmatch(text.strip())
    if not found or not (name := unquote(found[1].strip())):
        raise BadInput(f"expected {form}, but found {shown(text)}; {_QUOTING}")
    return name, found[2].strip()


def _cause(written: str) -> str:
    path = unquote(written) if written[0] == '"' else unquote(written).replace("\\", "/")
    if not path.isprintable() or not (inside := repository_path(path)):
        raise BadInput(f"the cause {shown(path)} should be a path from the repository's root")
    return inside


def _mechanism(trailers: list[_Trailer]) -> str:
    named = {re.sub(r"[\s_]+", "-", unquote(t.value[:100].rstrip(".")).lower()) for t in trailers}
    if len(named) != 1:
        raise BadInput(f"a claim needs exactly one Flake-mechanism, and this has {len(named)}")
    if (mechanism := named.pop()) not in MECHANISMS:
        raise BadInput(
            f"{shown(mechanism)} is not one mechanism; "
            f"the nearest is {nearest(mechanism, MECHANISMS)}"
        )
    return mechanism
