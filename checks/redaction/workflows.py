"""What a repository's workflow files say of where a job's values come from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import yaml

_EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_SECRET = re.compile(r"(?<![\w.'-])(?:secrets\b|github\.token\b)", re.IGNORECASE)
# These contexts may hand on a secret, or a value that a step has had masked.
_HANDED_ON = re.compile(r"(?<![\w.'-])(?:env|inputs|steps|needs)\b", re.IGNORECASE)
_ASSIGNED = re.compile(r"(\w+)=[\"']?(\$\{\{.*?\}\})")
# `echo "$KEY" | base64 -d > key.json`: what is written, and where to.
_WRITING = re.compile(
    r"\b(?:echo|printf|printenv|base64) (.*)(?:>|\| *tee(?: -a)?) *((?:\$\{\{.*?\}\}|[^\s;&|>])+)"
)
_OWN_FOLDER = re.compile(r"\$\{\{ *(runner\.temp|github\.workspace) *\}\}")
_POWERSHELL_PRELUDE = "$ErrorActionPreference = 'stop'\n"
_LEAST_CONTEXT = 4  # characters around its expressions, by which to know a text again


class Workflows:
    def __init__(self, files: Iterable[bytes]) -> None:
        self._texts: dict[str, set[str]] = defaultdict(set)  # by their key in the file
        for file in files:
            with suppress(yaml.YAMLError):  # GitHub has not run it either
                loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
                for key, text in _settings(yaml.compose(file, loader)):
                    self._texts[key].add(text)
                    for name, expression in _ASSIGNED.findall(text):
                        self._texts[name].add(expression)
        self._all = {text for texts in self._texts.values() for text in texts}

    def plain(self) -> set[str]:
        """The names that are only ever given literals, `vars`, the matrix and the like."""
        return {
            name
            for name, texts in self._texts.items()
            if not any(_uses(text, _SECRET) or _uses(text, _HANDED_ON) for text in texts)
        }

    def written_files(self) -> set[str]:
        """Where a step writes a secret that only it was given. A path may hold `$VARIABLES`."""
        given = {
            name
            for name, texts in self._texts.items()
            if any(_uses(text, _SECRET) for text in texts)
        }
        return {
            _OWN_FOLDER.sub(_as_variable, re.sub("[\"']", "", path))
            for script in self._texts.get("run", ())
            for what, path in _WRITING.findall(script)
            if given.intersection(re.findall(r"(?:^|\$\{?|env\.)(\w+)", what))
        }

    def secrets_in(self, environ: Mapping[str, str], scripts: Iterable[str]) -> Iterator[str]:
        """What stands for `secrets.` in these variables, and in the steps that have run."""
        for name, value in environ.items():
            texts, value = self._texts.get(name, set()), value.strip()
            # Another job may give the same name a literal.
            for template in () if value in texts else texts:
                if _uses(template, _SECRET):
                    filled = _filled_in(template, value)
                    yield from [value] if filled is None else filled
        templates = [
            text
            for text in self._all
            if _uses(text, _SECRET) and len(_EXPRESSION.sub("", text)) >= _LEAST_CONTEXT
        ]
        for text in (*environ.values(), *scripts):
            text = text.replace("\r\n", "\n").removeprefix(_POWERSHELL_PRELUDE).strip()
            for template in () if text in self._all else templates:
                yield from _filled_in(template, text) or ()


def _settings(root: yaml.Node | None) -> Iterator[tuple[str, str]]:
    """Every key that has a text for its value, at any depth."""
    nodes, seen = [root], set()
    for node in nodes:
        if id(node) in seen:  # an alias
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(value, yaml.ScalarNode):
                yield str(key.value), value.value.strip()
            else:
                nodes.append(value)


def _as_variable(context: re.Match[str]) -> str:
    return f"${{{context[1].upper().replace('.', '_')}}}"


def _uses(text: str, context: re.Pattern[str]) -> bool:
    return any(context.search(expression) for expression in _EXPRESSION.findall(text))


def _filled_in(template: str, text: str) -> list[str] | None:
    """The values of its secret expressions. None if the text was not made from the template."""
    first, *rest = _EXPRESSION.split(template)
    if not text.startswith(first):
        return None
    found, at, pairs = [], len(first), list(zip(rest[::2], rest[1::2], strict=True))
    for number, (expression, after) in enumerate(pairs, 1):
        end = text.rfind(after, at) if number == len(pairs) else text.find(after, at)
        if end < 0:
            return None
        if not after and number < len(pairs):  # two in a row cannot be told apart
            pairs[number] = (expression + pairs[number][0], pairs[number][1])
            continue
        value, at = text[at:end], end + len(after)
        # It may only ask whether the secret is set, or fall back on a literal.
        if _SECRET.search(expression) and value not in ("true", "false"):
            found += [] if f"'{value}'" in expression else [value]
    return found
