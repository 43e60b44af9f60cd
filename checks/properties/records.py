"""The counterexample file, which our probes and any other tool write for each property."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from flakewarden.checks.errors import BadInput
from flakewarden.checks.properties.inputs import counterexample
from flakewarden.checks.properties.seeds import SEED
from flakewarden.checks.reports.model import storable
from flakewarden.checks.runs.upload import MAX_INPUT_CHARS, MAX_TESTS, PropertyRun

MAX_RECORD_BYTES = 16 * 2**20
_MAX_LABEL_CHARS = 100
_LARGEST = 2**31 - 1

_Label = Annotated[str, Field(min_length=1, max_length=_MAX_LABEL_CHARS)]


class CounterexampleFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    test: str
    framework: _Label
    version: _Label
    examples: int = Field(ge=0, le=_LARGEST)
    seed: Annotated[str, Field(pattern=f"^{SEED}$"), BeforeValidator(str)] | None = None
    first: str | None = None
    shrunk: str | None = None
    # Our probes give these as well, and for `test` only the name inside the file.
    runner: str = ""
    file: str = ""

    def as_run(self, test: str, redact: Callable[[str], str]) -> PropertyRun:
        inputs = [storable(redact(text)) for text in (self.first, self.shrunk) if text is not None]
        return PropertyRun(
            test=test,
            framework=storable(self.framework),
            version=storable(self.version),
            examples=self.examples,
            seed=self.seed or "",
            counterexample=counterexample(inputs[0], inputs[-1]) if inputs else None,
        )


def read_record(name: str, data: bytes) -> CounterexampleFile:
    if len(data) > MAX_RECORD_BYTES:
        raise BadInput(f"the counterexample file {name} is over {MAX_RECORD_BYTES >> 20} MiB")
    try:
        return CounterexampleFile.model_validate_json(data.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
        raise BadInput(f"the counterexample file {name} cannot be read: {cause}") from error


def merge(runs: Sequence[PropertyRun]) -> PropertyRun:
    """One run for all the properties that a test checked.

    A test may check several properties. The first that fails, or is vacuous, speaks for it.
    """
    speaker = next((run for run in runs if run.counterexample), runs[0])
    counts = [run.examples for run in runs]
    return replace(speaker, examples=min(sum(counts), _LARGEST) if all(counts) else 0)


def property_faults(runs: Iterable[PropertyRun]) -> Iterator[str]:
    """Why these cannot have come from `flakewarden run`."""
    for count, run in enumerate(runs, 1):
        found = run.counterexample
        inputs = (found.first, found.shrunk) if found else ()
        labels = (run.framework, run.version, found.digest if found else "")
        numbers = (run.examples, *((found.first_size, found.shrunk_size) if found else ()))
        if count > MAX_TESTS:
            yield f"it has more than {MAX_TESTS:,} properties"
        if any(len(text) > MAX_INPUT_CHARS for text in inputs):
            yield f"a property's input is over {MAX_INPUT_CHARS:,} characters"
        if any(len(text) > _MAX_LABEL_CHARS for text in labels):
            yield f"a property's framework, version or digest is over {_MAX_LABEL_CHARS} characters"
        if any("\0" in text for text in (run.test, *inputs, *labels)):
            yield "a property's text has a NUL"
        if not all(0 <= number <= _LARGEST for number in numbers):
            yield "a property's count of examples, or an input's size, is out of range"
        if run.seed and not re.fullmatch(SEED, run.seed):
            yield "a property's seed is not a whole number"
