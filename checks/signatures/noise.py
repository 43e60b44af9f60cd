"""Masks what differs between two showings of one fault.

Each pattern starts only at the edge of a token and never backtracks into one, so that time
grows with the text's length and no faster.
"""

import re
from functools import lru_cache

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_IPV6 = r"\[[0-9a-f]{0,4}:[0-9a-f:]{1,40}\]|(?<!\w)::1\b"
_PATH = re.compile(
    r"(?<![\w./\\:~<-])(?:file://|[A-Za-z]:|~|\.\.(?=[/\\]))?(?>[/\\]{1,4}+[\w.@+~%=-]++){2,}+[/\\]?"
)
_TEMP_FOLDER = re.compile(r"/(?:_?te?mp|var/folders)/", re.IGNORECASE)
_TEMP_ROOTS = ("/tmp", "/temp", "/t")  # the last is macOS's
_SET = re.compile(r"\{([^{}]*+)\}")
_LONG_WORD = re.compile(r"(?<![\w-])[\w-]{20,}+")  # may be base64url
_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{6,}+")
_HEX = re.compile(r"[0-9a-f]++|[0-9A-F]++")
_CHARACTER_RUN = re.compile(r"\d++|[A-Z]?[a-z]++|[A-Z]")
_NUMBER = re.compile(r"(?<![A-Za-z\d])[-+]?\d++(?:\.\d++)?|<n>")
_MORE_ITEMS = re.compile(r", (?:…|\.\.\.)(?:\(\d++\))?(?= ?[\])}])")
_TOKEN = re.compile(r"<\w++>|\w++")

# Each begins with a text that a line must hold for the pattern to be worth a search.
_MASKS = [
    (needed, re.compile(pattern), mask)
    for needed, pattern, mask in (
        ("-", r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "<id>"),
        ("", r"\b0x[0-9a-fA-F]{5,}+|(?<=\w)@[0-9a-f]{5,8}\b", "<id>"),
        ("' (", r"(?<=' \()\d++(?=\) (?:panicked|has overflowed))", "<n>"),  # a Rust thread's id
        ("tmp", r"\btmp[a-z0-9_]{8}\b", "<tmp>"),
        ("datetime", r"\bdatetime\.(?:datetime|date|time|timedelta)\([^()]*+", "<time>"),
        (" ", rf"\b(?:[A-Z][a-z]{{2}},? )?(?:\d\d? {_MONTH}|{_MONTH} {{1,2}}\d\d?)\b", "<time>"),
        ("", r"\b(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{4})T?", "<time>"),
        (":", r"(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d++)?(?:Z| ?[-+]\d\d:?\d\d| [AP]M)?", "<time>"),
        ("", rf"\b\d{{1,3}}(?:\.\d{{1,3}}){{3}}\b|{_IPV6}", "<host>"),
        ("host", r"(?:(?<=<host>)|(?<=localhost)):\d++", ":<n>"),
        (":", r"(\.[a-z]{1,6}):\d++(?::\d++)?", r"\1"),
        (
            "",
            r"(?<![\w.])(?:\d++h)?(?:\d++m(?=\d))?\d++(?:\.\d++)? ?"
            r"(?:[nuµm]?s|(?:milli|micro|nano)?sec(?:ond)?s?|min(?:ute)?s?)\b",
            "<duration>",
        ),
        (
            "",
            r"(?i)(?<![a-z])(pid|port|process|thread|goroutine|worker|gw|id|seed|line|fd|attempt)"
            r"[ =:#'\"-]{0,4}+\d++\b",
            r"\1 <n>",
        ),
    )
]
_LONG_NUMBER = re.compile(r"(?<!\d)(?:\d++\.\d++(?:e[-+]?\d++)?|\d{4,}+)")


@lru_cache(maxsize=256)  # an outage fails thousands of tests with the same words
def mask(line: str) -> str:
    """Masks what changes from run to run.

    Short whole numbers stay: a status or an exit code tells faults apart.
    """
    if "/" in line or "\\" in line:
        line = _PATH.sub(_file_name, line)
    for needed, pattern, replacement in _MASKS:
        if needed in line:
            line = pattern.sub(replacement, line)
    line = _LONG_WORD.sub(lambda word: "<id>" if _is_base64(word[0]) else word[0], line)
    line = _WORD.sub(lambda word: "<id>" if _is_random(word[0]) else word[0], line)
    line = _LONG_NUMBER.sub("<n>", line)
    line = _SET.sub(lambda found: f"{{{sorted(found[1].strip().split(', '))}}}", line)
    return " ".join(line.split())


def mask_observed(value: str, kept: re.Pattern[str]) -> str:
    """Of a value that the test saw, only the words and the `kept` numbers count, in any order."""
    value = _MORE_ITEMS.sub("", value)
    if "..." in value or "…" in value:
        return "<cut>"  # where a value was cut short depends on the noise in it

    def number(found: re.Match[str]) -> str:
        return found[0] if kept.fullmatch(found[0]) else "<n>"

    return " ".join(sorted(set(_TOKEN.findall(_NUMBER.sub(number, mask(value))))))


def _file_name(found: re.Match[str]) -> str:
    path = found[0].replace("\\", "/").rstrip("/.")
    folder, _, name = path.rpartition("/")
    # A temporary folder has a made-up name, and so has a file right in the shared root.
    if folder.lower().endswith(_TEMP_ROOTS) or ("." not in name and _TEMP_FOLDER.search(path)):
        return f"<tmp>{name.partition('.')[2]}"
    return f"<path>/{name}"


def _is_base64(word: str) -> bool:
    mixed = not (word.islower() or word.isupper())
    return mixed and len(word) < 3 * len(_CHARACTER_RUN.findall(word))


@lru_cache(maxsize=256)
def _is_random(word: str) -> bool:
    """Hex, or letters and digits that change kind more often than any name's do."""
    if word.isdigit():
        return len(word) >= 7  # a short commit id may happen to have no letter
    if _HEX.fullmatch(word):
        return len(word) >= 8 or not word.isalpha()
    if word.islower() or word.isupper():
        return len(word) >= 8 and bool(re.search(r"\d\D", word))
    runs = len(_CHARACTER_RUN.findall(word))
    return runs >= 4 and len(word) < runs * (2.5 if word.isalpha() else 4.5)
