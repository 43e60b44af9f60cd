"""Seeds, and the list of those that a failing property is also tried with."""

import re

from flakewarden.checks.errors import BadInput
from flakewarden.checks.text.documents import decode, refusal, shown

# fast-check's may be negative, and a derandomised Hypothesis test's has up to 116 digits.
SEED = r"-?[0-9]{1,120}"
MAX_SEEDS = 100
USUAL_SEEDS = ("1", "2", "3", "4")

_MAX_BYTES = 100_000


def read_seed(text: str) -> str:
    """The seed in its one spelling, since it is part of a file's name."""
    if not re.fullmatch(SEED, text.strip()):
        raise BadInput(f"a seed is a whole number of up to 120 digits, not {shown(text)}")
    return str(int(text))


def read_seed_list(path: str, data: bytes | None) -> tuple[str, ...]:
    if data is None:
        return USUAL_SEEDS
    seeds: dict[str, None] = {}
    for number, line in enumerate(decode(path, data, "utf-8-sig", _MAX_BYTES).splitlines(), 1):
        try:
            seeds |= dict.fromkeys(map(read_seed, line.partition("#")[0].split()))
        except BadInput as error:
            raise refusal(path, number, str(error)) from error
        if len(seeds) > MAX_SEEDS:
            raise refusal(path, number, f"the list may hold {MAX_SEEDS} seeds")
    return tuple(seeds)
