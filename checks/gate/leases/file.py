"""The rows of `ci/flake_leases.json`."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StrictInt,
    TypeAdapter,
    with_config,
)

from flakewarden.checks.identity.names import names_test
from flakewarden.checks.text.documents import nearest, refusal, shown
from flakewarden.checks.text.rows import NO_OTHER_KEYS, Day, Filled, read_rows, write_json

LEASES_PATH = "ci/flake_leases.json"

_RATES = ("alone", "in_suite", "in_ci")


def _rates(rates: object) -> dict[str, str]:
    if not isinstance(rates, dict | None):
        raise ValueError(f'should look like {{"in_suite": "6/50"}}; it is {shown(rates)}')
    checked = {}
    for key, rate in (rates or {}).items():
        if key not in _RATES:
            raise ValueError(
                f"has the unknown key {shown(key)}; the nearest is {nearest(key, _RATES)!r}"
            )
        counts = re.fullmatch(r"\s*([0-9]{1,12})\s*/\s*([0-9]{1,12})\s*", str(rate))
        if not counts or int(counts[1]) > int(counts[2]):
            raise ValueError(f'should give failures/runs, such as "6/50"; {key} is {shown(rate)}')
        checked[key] = f"{int(counts[1])}/{int(counts[2])}"
    return checked


_Optional = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True, kw_only=True)
class Lease:
    """One row: who owns a flaky test, why, and until when it blocks nothing."""

    test_id: Filled
    # A row without these two loads, so that it can be judged invalid by name.
    owner: Annotated[_Optional, AfterValidator(str.strip)] = ""
    reason: _Optional = ""
    expires_on: Day
    leased_on: Day | None = None
    # "alone", "in_suite" or "in_ci", to "failures/runs".
    failure_rate: Annotated[dict[str, str], BeforeValidator(_rates)] = field(
        default_factory=dict, hash=False
    )
    locations: tuple[Filled, ...] = ()
    renewals: Annotated[StrictInt, Field(ge=0)] = 0
    adopted: StrictBool = False  # written by adoption, whose first term may be longer

    def names(self, suite: str, test: str) -> bool:
        return names_test(self.test_id, suite, test)


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True)
class _File:
    leases: tuple[Lease, ...]


_MODEL = TypeAdapter(_File)


def read_leases(data: bytes | None) -> tuple[Lease, ...]:
    """Reads the lease file. Only None, for no file, or an empty list gives no leases."""
    if data is None:
        return ()
    file, line_of = read_rows(LEASES_PATH, "leases", _MODEL, data)
    lines: dict[str, int] = {}
    for index, lease in enumerate(file.leases):
        line = line_of(("leases", index, "test_id"))
        if lease.test_id in lines:
            cause = f"{shown(lease.test_id)} is leased twice, first on line {lines[lease.test_id]}"
            raise refusal(LEASES_PATH, line, f"{cause}; keep one row")
        lines[lease.test_id] = line
    return file.leases


def write_leases(leases: Iterable[Lease]) -> bytes:
    ordered = sorted(leases, key=lambda lease: lease.test_id)
    return write_json({"leases": [_row(lease) for lease in ordered]})


def write_lease(lease: Lease) -> str:
    """One row, for someone to paste."""
    return write_json(_row(lease)).decode().rstrip()


def _row(lease: Lease) -> dict[str, object]:
    always = {"owner", "reason", "renewals"} if lease.leased_on else {"owner", "reason"}
    row = asdict(lease) | {"failure_rate": dict(sorted(lease.failure_rate.items()))}
    return {key: value for key, value in row.items() if value or key in always}
