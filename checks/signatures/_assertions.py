"""What assertion libraries print: the operator, and which side is the value observed."""

import re

from checks.signatures._noise import mask, mask_observed
from checks.signatures._said import Said

_MATCHER = re.compile(r"\bexpect\([^()]*+\)\.((?:(?:not|resolves|rejects)\.){0,2}\w++)")
_CHAI = re.compile(
    r" (to (?:not )?(?:be (?:(?:less|greater) than(?: or equal)?|close to|truthy|falsy|defined"
    r"|above|below|at least|at most|called|an instance of|one of)|(?:deeply |strictly |deep )?"
    r"(?:equal|include)|have (?:a )?[a-z]++|[a-z]++))"
)
_NODE = re.compile(r"Expected (?:values|\"actual\") (?:not )?(to be [a-z -]++)")
_QUOTED = re.compile(r"'[^']*+'|\"[^\"]*+\"")
_STATUS = re.compile(r"status|http|respon[sc]e", re.IGNORECASE)
_OBSERVED = (
    re.compile(r"^(?>.*?\b[Ee]xpected )(.+?) (?:not )?to "),
    re.compile(
        r"(?:\b(?:[Bb]ut (?:was|found|got|received)|got)\b"
        r"|^\s*+(?:Received|[Aa]ctual|left|Number of calls)[\w ]{0,30}+:)(.+?)(?=\bwant|\bexpected|$)"
    ),
    re.compile(r" = ([^=]+?)[,;] want"),
    re.compile(r"^(.+?) !==? "),
)
_ABRIDGED = re.compile(r"…|Array\(|Object \(")
_DIFF_HEADING = re.compile(r"\s*+([-+]) (?:Expected|Received|actual|expected)\b")


def operator(said: Said) -> str:
    """A JavaScript assertion's type is the same for all of them, so its operator stands in."""
    if said.python or not said.lines:
        return ""
    first = said.lines[0]
    if found := _MATCHER.search(first) or _NODE.search(first):
        return found[1].strip()
    if first.startswith("AssertionError") and "expected " in first:
        found = _CHAI.search(_QUOTED.sub("", first.partition("expected ")[2]))
        return f"expected {found[1]}" if found else ""
    return ""


def essence(said: Said, statement: str) -> list[str]:
    """The lines that the digest is made of."""
    keep_status = bool(_STATUS.search(" ".join([statement, *said.lines[:3]])))
    if said.python and said.type == "AssertionError":
        return _python(said.lines, statement, keep_status)
    essence = []
    observed_sign = ""
    for line in said.lines:
        if heading := _DIFF_HEADING.match(line):
            observed_sign = "-" if "- actual" in line and heading[1] == "+" else "+"
        elif not observed_sign:
            essence.append(_mask_line(line, keep_status))
        elif line.lstrip().startswith(observed_sign):
            essence.append(mask_observed(line, keep_status=keep_status))
        elif line.lstrip().startswith(("+", "-")):
            essence.append(mask(line))
    if observed_sign and _OBSERVED[0].match(said.lines[0]) and not _ABRIDGED.search(said.lines[0]):
        # The first line has both values whole, and what a diff marks depends on their order.
        return essence[:1]
    return list(dict.fromkeys(essence))


def _python(lines: list[str], statement: str, keep_status: bool) -> list[str]:
    """Either side may be the observed one, so the source line stands for what was expected.

    The explanation below the `assert` line varies with colour and verbosity, and is left out.
    """
    lines = [line.strip().removeprefix("AssertionError").removeprefix(": ") for line in lines]
    compared = next((line for line in lines if line.startswith("assert ")), "")
    told = dict.fromkeys([*lines[:1], compared])
    if not statement:
        left, operator, right = compared.partition(" == ")
        told = dict.fromkeys([left if line == compared else line for line in told])
        statement = mask(operator + right)
    source = "".join(statement.partition("  #")[0].replace("'", '"').split())
    return [*(mask_observed(line, keep_status=keep_status) for line in told), source]


def _mask_line(line: str, keep_status: bool) -> str:
    for shape in _OBSERVED:
        if found := shape.search(line):
            observed = mask_observed(found[1], keep_status=keep_status)
            return f"{mask(line[: found.start(1)])} {observed} {mask(line[found.end(1) :])}"
    return mask(line)
