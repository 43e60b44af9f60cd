"""What starts a workflow run, and what GitHub reads from a workflow's file."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from flakewarden.bot.demo.standin.records import Json, Refusal

_MOST_INPUTS, _INPUT_CHARACTERS = 25, 65_535
_INPUT = re.compile(r"\$\{\{\s*(?:github\.event\.)?inputs\.([\w-]+)\s*\}\}")


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """What stays the same in every attempt of a run."""

    event: str
    path: str
    name: str
    title: str
    actor: str
    head: str  # for a pull request, its head
    branch: str
    sha: str  # what is tested: for a pull request, the test merge
    ref: str
    payload: Json = field(repr=False)
    base: str = ""  # only for a pull request
    fork: str | None = None


class Workflow:
    """A workflow's file. A run may name one that the repository lacks, which reads as empty."""

    def __init__(self, path: str, text: str | None) -> None:
        self._document: dict[Any, Any] = yaml.safe_load(text or "") or {}
        self.name = str(self._document.get("name", path))

    def title(self, inputs: Json) -> str:
        """A run's title, from `run-name`. Inputs are the only expressions that are filled in."""
        if "run-name" not in self._document:
            return self.name
        return _INPUT.sub(lambda match: str(inputs.get(match[1], "")), self._document["run-name"])

    def accept(self, given: Json) -> Json:
        """The inputs of a dispatch, with their defaults."""
        declared = self._declared()
        defaults = {name: it["default"] for name, it in declared.items() if "default" in it}
        inputs = defaults | given
        if (
            len(given) > _MOST_INPUTS
            or sum(len(str(it)) for it in given.values()) > _INPUT_CHARACTERS
        ):
            raise Refusal(422, "inputs are too large")
        if unexpected := sorted(given.keys() - declared.keys()):
            raise Refusal(422, f"Unexpected inputs provided: {unexpected}")
        for name, it in declared.items():
            if it.get("required") and inputs.get(name, "") == "":
                raise Refusal(422, f"Required input '{name}' not provided")
        return inputs

    def _declared(self) -> dict[str, Json]:
        # YAML 1.1 reads a bare `on` as true.
        on = self._document.get(True) or self._document.get("on") or {}
        events = on if isinstance(on, dict) else dict.fromkeys([on] if isinstance(on, str) else on)
        if "workflow_dispatch" not in events:
            raise Refusal(422, "Workflow does not have 'workflow_dispatch' trigger")
        inputs = (events["workflow_dispatch"] or {}).get("inputs") or {}
        return {name: it or {} for name, it in inputs.items()}
