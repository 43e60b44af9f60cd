from dataclasses import dataclass
from datetime import date

import pytest

from flakewarden.checks.attempts import Blobs
from flakewarden.checks.gate.leases import Lease
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.ports.github import Annotation, CheckRun

LEASE = Lease(
    test_id="a::b",
    owner="@é",
    reason="it's #1",
    expires_on=date(2027, 1, 14),
    failure_rate={"in_ci": "1/2"},
    locations=("x",),
)
BARE = Lease(test_id="a::b c", expires_on=date(2027, 1, 14), leased_on=date(2027, 1, 4))
NOTE = Annotation("a.py", 2, "failure", "t", "m")


# The last of each list is what the code of format 1 gave. A digest that changes here would have
# checks written, and refused pull requests proposed, all over again.
@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([LEASE], ["6b4d43544aeb7143", "582209ec285ed0b7"]),
        ([frozenset([LEASE, BARE])], ["7f83cecd84b3d3af", "a794ef840c5b2ec3"]),
        ([NOTE], ["7d4eb5b5b1f1a014", "5f218afbf4df09a0"]),
        ([CheckRun(None, "t", "s", (NOTE,))], ["252bde60ce26efbc", "58ee6ded3159eb2a"]),
        ([CheckRun("failure", "t", "s")], ["db537d3a54343f5c", "c94e6cec0c42cef7"]),
        ([1, date(2027, 1, 4)], ["dd9915f36ba4e7c5", "b45206cdbc7f9cd8"]),
        ([(Blobs(path="a", parent=None, fix="f" * 40),)], ["8dfad7422dead8ff", "666afb7c16fe1386"]),
        (["a", ("b", 1)], ["bfdaac778a979d94"]),
    ],
)
def test_stored_digests_never_change(parts, expected):
    assert stored_digests(*parts) == expected


def test_the_name_of_a_class_plays_no_part():
    @dataclass(frozen=True)
    class Renamed(Annotation):
        added: int = 0

    assert digest(Renamed("a.py", 2, "failure", "t", "m")) == digest(NOTE)


def test_an_object_with_no_canonical_form_is_refused():
    with pytest.raises(TypeError, match="no canonical form"):
        digest(object())
