"""Secrets that give themselves away by their form, or by the words in front of them."""

import re
from collections.abc import Iterator

_AUTHORIZATION = r"(?i)(authorization\\?['\"]?\]? ?[:=,] ?b?\\?['\"]?"
_IN_A_QUERY = r"(?:[\w-]{0,30}(?:password|passwd|pwd|secret|token|signature|api[_-]?key)|sig)"

# Each shape is tried only on text that holds one of its hints, which is several times faster.
# The first group is context, and stays.
_SHAPES = {
    # A key whose end was cut off is taken as far as it looks like one.
    "private key": r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?>(?!-----)[\s\S])*+-----END [A-Z ]{0,40}-----|(?>(?>\s|\\[rn])*+[\w+/=]{16,}+)*+)",
    "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|fwt_": r"()\b(?:gh[pousr]|github_pat|fwt)_"
    r"[\w-]{16,}+(?>\.[\w-]++)*+",
    "eyj": r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    "akia|asia": r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "xox|glpat-|pypi-|k_live_|k_test_|whsec_|sk-|aiza": r"()\b(?:xox[abeprs]-|glpat-|pypi-AgE"
    r"|[sr]k_(?:live|test)_|whsec_|sk-(?:ant|proj)-|AIza)[\w-]{20,}+",
    "npm_": r"()\bnpm_[A-Za-z0-9]{36}\b",
    # Slack's and Discord's, with their host or without.
    "/services/t|/api/webhooks/": r"(/services/|/api/webhooks/)"
    r"(?:T[A-Z0-9]{5,}+/B[A-Z0-9]{5,}+|\d{15,}+)/[\w-]{16,}+",
    # Digits after the colon are a port, and `/@` starts a folder.
    "://": r"(://[^\s:/@\[]*+:)(?!\d++[/?#,'])(?:[^\s/\"]+|[^\s\"'@]{1,200}+(?<!/))(?=@)",
    "password=|passwd=|pwd=|secret=|token=|signature=|key=|sig=": rf"(?i)([?&;]{_IN_A_QUERY}=)"
    r"(?![{$<%][\w{(]+[})>])[^\s&;'\"`\\]++",
    "bearer |basic |token ": _AUTHORIZATION + r"(?:bearer|basic|token) )[\w.~+/=-]{4,}+",
    "authorization": _AUTHORIZATION + r")(?=[a-z_-]{0,64}+\d)[\w.~+/=-]{16,}+",
}
_HINTED = [(hints.split("|"), shape) for hints, shape in _SHAPES.items()]


def shaped_spans(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    for hints, shape in _HINTED:
        if any(hint in lowered for hint in hints):
            yield from ((found.end(1), found.end()) for found in re.finditer(shape, text))


def announced(text: str) -> set[str]:
    """The values that this output asks GitHub's runner to mask."""
    return set(re.findall(r"::add-mask::([^\r\n]+)", text)) if "::add-mask::" in text else set()
