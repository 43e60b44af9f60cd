"""The parts of a secret that libraries print by themselves, and the ways in which they spell it."""

import base64
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote
from xml.sax.saxutils import escape

TOKEN = re.compile(r"[A-Za-z0-9_+/=-]{8,}")

_SHORTEST_PART = 8
_SHORTEST_RANDOM = 12
_DEEPEST = 3  # base64 of JSON that holds a URL
_SWITCH = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z])")
_URL = re.compile(
    r"://(?:(?P<user>[^\s:/@]*)(?::(?P<password>\S*[^\s/]))?@)?[^\s/?#]*(?P<rest>\S*)"
)
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]{1,100}+)"?(?:=|: ?)(?:"([^"]*+)"|([^\s;&,"?]++))""")
_CREDENTIAL_NAME = re.compile(
    r"TOKEN(?!IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|(?:API|ACCESS|ACCOUNT|PRIVATE)KEY"
    r"|CONNECTION_?STRING|WEBHOOK"
    r"|(?:^|_)(?:KEY|PASS|PAT|PWD?|SK|SIG|AUTH|AUTHORIZATION|DSN|COOKIE)(?:_|$)"
)
# Where a credential is kept or used, not the credential.
_ABOUT_A_CREDENTIAL = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|HOST|PORT|TYPE|METHOD|ENDPOINT|URI|TIMEOUT|TTL)$"
    r"|(?<!WEBHOOK)_URL$|(?:^|_)(?:CACHE|PUBLIC)_KEY$"
)
_PLACEHOLDERS = """127.0.0.1 admin changeme default disabled dummy enabled example fake false
    localhost none null pass password postgres required root secret test testing token true trust"""
_ENTRY = re.compile(r"^[ \t]*(?:export )?[\w.-]+(?: ?= ?|: )(.+)", re.MULTILINE)


def names_credential(name: str) -> bool:
    name = re.sub(r"[.-]", "_", name.upper())
    return bool(_CREDENTIAL_NAME.search(name)) and not _ABOUT_A_CREDENTIAL.search(name)


def is_placeholder(value: str, *context: str) -> bool:
    """Whether a value only stands in for a secret.

    Test set-ups are full of passwords such as `postgres`, which is also a word in the text.
    """
    word = value.lower()
    is_context = any(word in one.lower() for one in context)
    return len(set(value)) < 4 or word in _PLACEHOLDERS.split() or is_context


def switches(token: str) -> int:
    """How often it changes between letters, digits and capitals."""
    return len(_SWITCH.findall(token))


def random_tokens(value: str) -> Iterator[str]:
    """The random tokens in a value.

    Those that no person would have made up. A folder or a label may be all that is random.
    """
    for token in TOKEN.findall(value):
        pieces = [piece for piece in re.split(r"[/_=-]", token) if _is_random(piece)]
        yield from [token] if _is_random(token) else pieces


def _is_random(token: str) -> bool:
    return len(token) >= _SHORTEST_RANDOM and 5 * switches(token) > len(token)


def passwords_in(value: str) -> Iterator[str]:
    """The passwords inside a value.

    Those of its URLs, and of its settings in a query, a connection string or JSON.
    """
    for url in _URL.finditer(value):
        if (password := url["password"]) and not is_placeholder(password, url["user"]):
            yield from (password, unquote(password))
    for start in (name.start() for name in re.finditer(r"(?<![\w.-])[\w.-]", value)):
        if (setting := _SETTING.match(value, start)) and names_credential(setting[1]):
            password = setting[2] or setting[3] or ""
            if not is_placeholder(password, setting[1]) and not password.startswith("//"):
                yield from (password, unquote(password))


def parts_of(secret: str, depth: int = 0) -> Iterator[str]:
    """What may be printed without the rest. Each is as secret as the whole."""
    yield from passwords_in(secret)
    if pair := re.fullmatch(r"[\w.@-]+:(?!//)(\S+)", secret):
        yield from (one for one in [pair[1]] if not is_placeholder(one))
    # A traceback indents each line, and an HTTP client names the host and the path apart.
    lines = (line.strip() for line in secret.splitlines())
    yield from (line for line in lines if len(re.findall(r"\w", line)) >= 4)
    found = [secret.strip("\"'"), *random_tokens(secret)]
    for url in _URL.finditer(secret):
        # The path of a database's URL is only its name.
        if secret[: url.start()].lower().endswith(("http", "https", "wss")):
            found += [url["rest"], url["rest"].partition("?")[0], url["user"] or ""]
    inner = [one for one in _unwrapped(secret) if len(one) >= _SHORTEST_PART]
    yield from (part for part in (*found, *inner) if len(part) >= _SHORTEST_PART)
    for one in inner if depth < _DEEPEST else ():
        yield from parts_of(one, depth + 1)


def _unwrapped(secret: str) -> Iterator[str]:
    """The values of JSON, of a settings file or of a list, and the text that base64 stands for."""
    try:
        values = [json.loads(secret)]
    except (ValueError, RecursionError):
        values = [*_ENTRY.findall(secret), *(secret.split(",") if "," in secret else ())]
    for value in values:
        values += value.values() if isinstance(value, dict) else ()
        values += value if isinstance(value, list) else ()
    yield from (value.strip() for value in values if isinstance(value, str))
    with suppress(ValueError):
        text = base64.b64decode("".join(secret.split()), validate=True).decode()
        if "".join(text.split()).isprintable():
            yield text.strip()


def spellings(secret: str) -> set[str]:
    """The value as Python, JSON, XML, a shell or a URL would escape it."""
    raw = secret.encode(errors="replace")
    return {
        *(secret, repr(secret)[1:-1], repr(raw)[2:-1], repr(f'"{secret}')[2:-1]),
        *(json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False)),
        json.dumps(secret)[1:-1].replace("/", "\\/"),
        secret.encode("unicode_escape").decode(),  # as in pytest's names
        *(html.escape(secret), escape(secret), escape(secret, {'"': "&quot;", "'": "&apos;"})),
        *(secret.replace('"', '\\"'), secret.replace("'", "''"), secret.replace("'", "'\"'\"'")),
        *(quote(raw), quote(raw, safe=""), quote(raw, safe="!'()*"), quote_plus(raw)),
    }


def phrases(secret: str) -> Iterator[tuple[str, ...]]:
    """Each three words in a row, since a pretty-printer may break the line at any space."""
    for words in (line.split() for line in secret.splitlines()):
        for at in range(max(len(words) - 2, 1)) if len(words) > 1 else ():
            if len("".join(phrase := words[at : at + 3])) >= _SHORTEST_PART:
                yield tuple(phrase)


def encodings(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="replace")
    yield raw.hex()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        # Inside a longer text (user:password) it may start at any of three offsets. The
        # characters that share bits with its neighbours are left off.
        for offset, shared in enumerate((0, 2, 3)):
            yield encode(bytes(offset) + raw).decode()[shared : (offset + len(raw)) * 4 // 3]
