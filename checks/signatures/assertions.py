"""What assertion libraries print: the operator, and which side is the value observed."""

import re
from itertools import takewhile

from flakewarden.checks.signatures.messages import Said
from flakewarden.checks.signatures.noise import mask, mask_observed

_MATCHER = re.compile(r"\bexpect\([^()]*+\)\.((?:(?:not|resolves|rejects)\.){0,2}to[A-Z]\w*+)")
_CHAI = re.compile(
    r" (to (?:not )?(?:be (?:(?:less|greater) than(?: or equal)?|close to|truthy|falsy|defined"
    r"|above|below|at least|at most|called|an instance of|one of)|(?:deeply |strictly |deep )?"
    r"(?:equal|include)|have (?:a )?[a-z]++|[a-z]++))"
)
_NODE = re.compile(r"Expected (?:values|\"actual\") (?:not )?(to be [a-z -]++)")
_NODE_UNDER_JEST = re.compile(r"^assert\.(\w++)\(")
_QUOTED = re.compile(r"'[^']*+'|\"[^\"]*+\"")
_STATUS = re.compile(r"status|http|respon[sc]e", re.IGNORECASE)
_NO_NUMBER, _HTTP_STATUS, _ANY_NUMBER = map(re.compile, ("", r"[1-5]\d\d", ".+"))
_EXPECTED_TO = re.compile(r"^(?>.*?\b[Ee]xpected )(.+?) (?:not )?to ")
_OBSERVED = (
    _EXPECTED_TO,
    re.compile(
        r"(?:\b(?:[Bb]ut (?:was|found|got|received)|got|promise resolved)\b"
        r"|^\s*+(?:Received|Resolved|Rejected|[Aa]ctual|left|Number of calls)[\w ]{0,30}+:)"
        r"(.+?)(?=\bwant|\bexpected|$)"
    ),
    re.compile(r" = ([^=]+?)[,;] want"),
    re.compile(r"^(.+?) !==? "),
)
_ABRIDGED = re.compile(r"…|Array\(|Object \(")
_DIFF_HEADING = re.compile(r"\s*+[-+] (?:Expected|Received|actual|expected)\b")


def operator(said: Said) -> str:
    """The operator of a JavaScript assertion.

    A JavaScript assertion's type is the same for all of them, so its operator stands in.
    """
    if said.python or not said.lines:
        return ""
    first = said.lines[0]
    if found := _MATCHER.search(first) or _NODE.search(first) or _NODE_UNDER_JEST.search(first):
        return found[1].strip()
    if first.startswith("AssertionError") and "expected " in first:
        found = _CHAI.search(_QUOTED.sub("", first.partition("expected ")[2]))
        return f"expected {found[1]}" if found else ""
    return ""


def essence(said: Said, statement: str, *, exact: bool = False) -> list[str]:
    """The lines that the digest is made of. With `exact` they keep the short numbers observed."""
    about_status = _STATUS.search(" ".join([statement, *said.lines[:3]]))
    kept = _ANY_NUMBER if exact else _HTTP_STATUS if about_status else _NO_NUMBER
    if said.python and said.type == "AssertionError":
        return _python(said.lines, statement, kept)
    prose = list(takewhile(lambda line: not _DIFF_HEADING.match(line), said.lines))
    essence = []
    observed = False  # under a heading, as in "Received:" with the value below it
    for line in prose:
        if observed and line.startswith(" "):
            essence.append(mask_observed(line, kept))
        else:
            observed = line.startswith("Received") and line.endswith(":")
            essence.append(_mask_line(line, kept))
    # Chai's first line has both values, unless it had to abridge the expected one.
    chai = _EXPECTED_TO.match(prose[0]) if prose else None
    if not chai or _ABRIDGED.search(prose[0], chai.end()):
        essence += _diff(said.lines[len(prose) :], kept)
    return list(dict.fromkeys(essence))


def _diff(lines: list[str], kept: re.Pattern[str]) -> list[str]:
    """The lines that only one side has. Those that merely moved depend on a random order."""
    sides: dict[str, set[str]] = {"+": set(), "-": set()}
    for line in lines:
        if (sign := line.lstrip()[0]) in sides and not _DIFF_HEADING.match(line):
            sides[sign].add(line.lstrip()[1:].strip(" ,"))
    observed, expected = sides["+"], sides["-"]
    if lines and "+ expected" in lines[0]:  # Mocha has them the other way round
        observed, expected = expected, observed
    return [
        *sorted(map(mask, expected - observed)),
        *sorted(mask_observed(line, kept) for line in observed - expected),
    ]


def _python(lines: list[str], statement: str, kept: re.Pattern[str]) -> list[str]:
    """The essence of a Python assertion.

    Either side may be the observed one, so the source line stands for what was expected. The
    explanation below the `assert` line varies with colour and verbosity, and is left out.
    """
    lines = [line.strip().removeprefix("AssertionError").removeprefix(": ") for line in lines]
    compared = next((line for line in lines if line.startswith("assert ")), "")
    told = dict.fromkeys([*lines[:1], compared])
    if not statement:
        left, operator, right = compared.partition(" == ")
        told = dict.fromkeys([left if line == compared else line for line in told])
        statement = mask(operator + right)
    source = "".join(statement.partition("  #")[0].replace("'", '"').split())
    return [*(mask_observed(line, kept) for line in told), source]


def _mask_line(line: str, kept: re.Pattern[str]) -> str:
    for shape in _OBSERVED:
        if found := shape.search(line):
            observed = mask_observed(found[1], kept)
            line = f"{line[: found.start(1)]} {observed} {line[found.end(1) :]}"
    return mask(line)
