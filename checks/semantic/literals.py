"""The values of numbers and strings, however they are spelled."""

import re
import sys

from flakewarden.checks.semantic.form import Form

_ESCAPE = r"u\{([\da-fA-F]+)\}|u+([\da-fA-F]{4})|x([\da-fA-F]{2})|([0-3][0-7]{2}|[0-7]{1,2})|(.)"
_TEXT_ESCAPE = re.compile(rf"\\(?:{_ESCAPE})", re.DOTALL)
_BYTE_ESCAPE = re.compile(rf"\\(?:{_ESCAPE})".replace(r"u\{([\da-fA-F]+)\}", r"U([\da-fA-F]{8})"))
_LETTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\n": ""}
_LONGEST_NUMBER = 400


def utf16_text(body: str, **letters: str) -> str:
    """The value of a JavaScript or Java string. A surrogate pair is the character it encodes."""
    text = _TEXT_ESCAPE.sub(lambda escape: _character(escape, letters), body)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def byte_text(body: str) -> str:
    """The value of a C or Go string, with one character for each of its bytes."""

    def spelled_out(escape: re.Match[str]) -> str:
        character = _character(escape, {"a": "\a"})
        return as_bytes(character) if escape[1] or escape[2] else character

    return _BYTE_ESCAPE.sub(spelled_out, as_bytes(body))


def as_bytes(text: str) -> str:
    return text.encode(errors="surrogatepass").decode("latin-1")


def _character(escape: re.Match[str], letters: dict[str, str]) -> str:
    long, short, byte, octal, letter = escape.groups()
    if letter:
        return letters.get(letter, _LETTERS.get(letter, letter))
    return chr(min(int(octal, 8) if octal else int(long or short or byte, 16), sys.maxunicode))


def number(spelling: str) -> tuple[int | float | str, str]:
    """A number's value and its suffix. What cannot be evaluated stands for itself."""
    text = re.sub("[_']", "", spelling.lower())
    hexadecimal = text.startswith("0x")
    digits = text.rstrip("nuli" if hexadecimal and "p" not in text else "nulidf")
    suffix = "".join(sorted(text[len(digits) :]))
    if len(digits) > _LONGEST_NUMBER:
        return digits, suffix
    try:
        if re.search("[.p]" if hexadecimal else "[.e]", digits) or suffix in ("d", "f"):
            return float.fromhex(digits) if hexadecimal else float(digits), suffix.strip("d")
        return int(digits, 8 if re.fullmatch("0[0-7]+", digits) else 0), suffix
    except (ValueError, OverflowError):
        return digits, suffix


def typed_number(form: Form) -> Form:
    """A number of C, Go or Java, where `1`, `1.0` and `1L` have different types."""
    return Form("number", text=repr(number(form.text)))
