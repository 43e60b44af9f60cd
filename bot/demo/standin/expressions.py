"""The `${{ }}` expressions of workflows: contexts, text, comparisons, logic and status checks."""

import re
from collections.abc import Mapping
from typing import Any

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_TOKEN = re.compile(r"'[^']*'|[=!]=|&&|\|\||[\w.-]+(?:\(\))?|\S")
_STATUS = re.compile(r"\b(?:always|success|failure|cancelled)\(\)")

Contexts = Mapping[str, Any]


def filled(value: object, contexts: Contexts) -> str:
    """A value from a workflow's file, with its expressions worked out."""
    return _EXPRESSION.sub(lambda found: _text(_Reader(found[1], contexts).whole()), _text(value))


def holds(condition: object, contexts: Contexts, *, failed: bool) -> bool:
    """Whether a step with this `if` runs. One that checks no status needs success too."""
    text = _EXPRESSION.sub(r"\1", _text(condition)) or "success()"
    status = {"always()": True, "success()": not failed, "failure()": failed, "cancelled()": False}
    allowed = not failed or bool(_STATUS.search(text))
    return allowed and bool(_Reader(text, {**contexts, **status}).whole())


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


class _Reader:
    """Works one expression out. What it does not know is an error, and never a guess."""

    def __init__(self, text: str, contexts: Contexts) -> None:
        self._text, self._contexts = text, contexts
        self._tokens: list[str] = _TOKEN.findall(text)

    def whole(self) -> Any:
        value = self._either()
        if self._tokens:
            raise NotImplementedError(f"the stand-in cannot read {self._text!r}")
        return value

    def _take(self, *tokens: str) -> str:
        return self._tokens.pop(0) if self._tokens and self._tokens[0] in tokens else ""

    def _either(self) -> Any:
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self) -> Any:
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = value and other
        return value

    def _comparison(self) -> Any:
        value = self._operand()
        if sign := self._take("==", "!="):
            return (_text(value).lower() == _text(self._operand()).lower()) == (sign == "==")
        return value

    def _operand(self) -> Any:
        if self._take("!"):
            return not self._operand()
        if self._take("("):
            value = self._either()
            self._take(")")
            return value
        token = self._tokens.pop(0)
        if token.startswith("'"):
            return token[1:-1]
        context, *keys = token.split(".")
        value = self._contexts[context]
        for key in keys:
            value = (value or {}).get(key)
        return value
