"""The answer to "is this failure a known flake?", from the App's status of the test."""

import re
from typing import Any

from flakewarden.checks.signatures.noise import mask

_MESSAGES = 5
_NUMBER = re.compile(r"\d+")
_ADVICE = {
    "known": "It is a known flake, so your change need not be the cause. A re-run clears nothing.",
    "other": "The test is flaky, but has not failed with this message. Suspect your change first.",
    "explained": "It was flaky, and that was fixed or closed. Suspect your change first.",
    "new": "It is no known flake. Suspect your change first; diagnose tells whether it is flaky.",
}
_COMPARE = "Compare your failure with its `messages`."
_LOG_LINE = re.compile(r"\s*(?:FAILED|ERROR) (\S.*?::.*?)(?: - (.*))?\s*")


def from_log_line(test: str) -> tuple[str, str | None]:
    """The test and its message, if this is a line of pytest's summary."""
    found = _LOG_LINE.fullmatch(test)
    # pytest cuts a message to the terminal's width.
    return (found[1], found[2] and found[2].removesuffix("...")) if found else (test, None)


def known_flake(status: dict[str, Any], message: str | None) -> dict[str, Any]:
    flaky = [one for one in status["suspects"] if one["state"] != "explained"] + status["elsewhere"]
    tests = [_test(one) for one in flaky]
    said = [text for one in flaky for text in _messages(one)]
    # An exception's type alone tells nothing.
    can_compare = message and said and len(message.split()) > 1
    is_same = any(_is_within(text, message or "") for text in said) if can_compare else None
    kind = "explained" if status["suspects"] else "new"
    if flaky:  # a flake may well observe another number each time
        alike = (_is_within(_NUMBER.sub("0", one), _NUMBER.sub("0", message or "")) for one in said)
        kind = "other" if is_same is False and not any(alike) else "known"
    return _answer(kind, "" if is_same or kind != "known" else _COMPARE) | {
        "same_message": is_same,
        "tests": tests,
        "next": status["next"],
    }


def unknown_test(cause: str) -> dict[str, Any]:
    return _answer("new", f"But see that the name is right: {cause}.") | {
        "same_message": None,
        "tests": [],
        "next": [],
    }


def _answer(kind: str, more: str) -> dict[str, Any]:
    return {"known": kind == "known", "advice": f"{_ADVICE[kind]} {more}".strip()}


def _test(one: dict[str, Any]) -> dict[str, Any]:
    owner = (one.get("lease") or {}).get("owner")  # never a spent lease's: its test is explained
    return {key: one[key] for key in ("test", "runs", "failed", "diagnosis", "url")} | {
        "state": one.get("state", "elsewhere"),
        "owners": [owner] if owner else one["code_owners"],
        "messages": _messages(one)[-_MESSAGES:],
    }


def _messages(one: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(filter(None, (failure["message"] for failure in one["failures"]))))


def _is_within(known: str, given: str) -> bool:
    """Whether they say the same. An agent may give less than the headline, or a whole log."""
    headline = mask(known.partition("\n")[0].removesuffix("…"))
    gist = headline.partition(": ")[2] or headline  # without its type, which some logs leave out
    lines = [masked for line in given.splitlines()[-2_000:] if (masked := mask(line[:2_000]))]
    return any(gist in line for line in lines) or (len(lines) == 1 and lines[0] in headline)
