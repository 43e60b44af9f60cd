"""Takes credentials out of text before it leaves the machine that made it."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
_SHORTEST = 8  # a shorter value turns up in ordinary text too often
_SHORTEST_PART = 16  # of one line of a value, or of a word that has only letters

_CREDENTIAL_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|PRIVATE)KEY"
    r"|CONNECTION_?STRING|WEBHOOK_URL|_PWD$"
    r"|(?:^|_)(?:KEY|PASS|PAT|AUTH|AUTHORIZATION|DSN|COOKIE)(?:_|$)"
)
# Where a credential is kept or used, not the credential.
_ABOUT_A_CREDENTIAL = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|HOST|TYPE|METHOD|ENDPOINT)$|(?<!WEBHOOK)_URL$"
    r"|(?:^|_)(?:CACHE|PUBLIC)_KEY$"
)
_URL_PASSWORD = r"(://[^\s:/@]*+:)(?!\d++[?#,'])([^\s/\"]+)(?=@)"
_AUTHORIZATION = r"(?i)(authorization\\?['\"]?\]? ?[:=,] ?b?\\?['\"]?"

# Each shape is tried only on text that holds one of its hints, which is several times faster.
# The first group is context, and stays.
_SHAPES = {
    # A key whose end was cut off is taken as far as it looks like one.
    ("private key",): r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z ]{0,40}-----|(?:(?:\s|\\[rn])*+[\w+/=]{16,}+)*+)",
    (
        "ghp_",
        "gho_",
        "ghu_",
        "ghs_",
        "ghr_",
        "github_pat_",
        "fwt_",
    ): r"()\b(?:gh[pousr]|github_pat|fwt)_"
    r"[\w-]{16,}+(?:\.[\w-]++)*+",
    ("eyj",): r"()(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    ("akia", "asia"): r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ("xox", "glpat-", "pypi-", "k_live_", "sk-", "aiza"): r"()\b"
    r"(?:xox[abeprs]-|glpat-|pypi-AgE|[sr]k_live_|sk-(?:ant|proj)-|AIza)[\w-]{20,}+",
    ("npm_",): r"()\bnpm_[A-Za-z0-9]{36}\b",
    ("://",): _URL_PASSWORD,
    ("bearer ", "basic ", "token "): _AUTHORIZATION + r"(?:bearer|basic|token) )[\w.~+/=-]{4,}+",
    ("authorization",): _AUTHORIZATION + r")(?=[a-z_-]{0,64}+\d)[\w.~+/=-]{16,}+",
}


class Redactor:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._forms = {form for secret in _secrets(environ) for form in _forms(secret)}

    def redact(self, text: str) -> str:
        # Everything is found first: masking one secret could hide a longer one around it.
        kept = []
        done = 0
        for start, end in sorted(self._spans(text)):
            if start >= done:
                kept += [text[done:start], MASK]
            done = max(done, end)
        return "".join([*kept, text[done:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        lowered = text.lower()
        for hints, shape in _SHAPES.items():
            if any(hint in lowered for hint in hints):
                yield from ((found.end(1), found.end()) for found in re.finditer(shape, text))
        for form in self._forms:
            end = 0
            while (start := text.find(form, end)) >= 0:
                yield start, (end := start + len(form))


def names_credential(variable: str) -> bool:
    name = variable.upper()
    return bool(_CREDENTIAL_NAME.search(name)) and not _ABOUT_A_CREDENTIAL.search(name)


def _secrets(environ: Mapping[str, str]) -> Iterator[str]:
    for name, value in environ.items():
        found = [password for _, password in re.findall(_URL_PASSWORD, value)]
        if names_credential(name):
            found.append(value.strip())
            # Tracebacks indent or prefix each line of a value.
            lines = (line.strip() for line in value.splitlines())
            found += [line for line in lines if len(line) >= _SHORTEST_PART]
        yield from (secret for secret in found if not _is_trivial(secret))


def _is_trivial(value: str) -> bool:
    """Test set-ups are full of passwords such as `postgres`, which is also a word in the text."""
    word = value.isalpha() and (value.islower() or value.isupper() or value.istitle())
    return len(value) < (_SHORTEST_PART if word else _SHORTEST) or len(set(value)) < 4


def _forms(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield from (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1])
    yield from (quote(raw), quote(raw, safe=""), quote_plus(raw))
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # Inside a longer text (user:password) it may start at any of three offsets. The
        # characters that share bits with its neighbours are left off.
        for offset, shared in enumerate((0, 2, 3)):
            yield encode(bytes(offset) + raw).decode()[shared : (offset + len(raw)) * 4 // 3]
