"""Which red suspects are shown together."""

from flakewarden.checks.verdict.groups import grouped
from tests.verdicts.shop import FILE, OTHER, TEST, lease, leases, listing, location
from tests.verdicts.tables import table

DOWN = {"kind": "ConnectionError", "said": "refused"}


def shown(shop):
    """Each group's kind, tests and runs, and how many suspects have a section of their own."""
    groups, alone = grouped(shop.judge(after=listing(*(test for _, test in shop.rows))))
    return [(group.kind, len(group.suspects), len(group.runs)) for group in groups], len(alone)


def outage(shop, tests, *, alike=True, **fields):
    failed, passed = shop.run(), shop.run()
    for test in tests:
        said = DOWN if alike else {"said": test}
        shop.fail(test=test, run=failed, passes=(passed,), **said | fields)


def many(count, start=0):
    return [f"tests/test_{n}.py::test_{n}" for n in range(start, start + count)]


@table(
    "runs fields expected",
    {
        "one test": ([many(1)], {}, ([], 1)),
        "one test, twice": ([many(1), many(1)], {}, ([], 1)),
        "two alike": ([many(2)], {}, ([("alike", 2, 1)], 0)),
        "twelve alike": ([many(12)], {}, ([("alike", 12, 1)], 0)),
        "each in a job of its own": ([many(1), many(1, 1)], {}, ([("alike", 2, 2)], 0)),
        "a large job and a small one": ([many(12), many(1, 12)], {}, ([("alike", 13, 2)], 0)),
        "nine unlike": ([many(9)], {"alike": False}, ([], 9)),
        "ten unlike": ([many(10)], {"alike": False}, ([("run", 10, 1)], 0)),
        "two with no text": ([many(2)], {"has_text": False}, ([], 2)),
        "ten with no text": ([many(10)], {"has_text": False}, ([("run", 10, 1)], 0)),
        "ten unlike in one file": (
            [[f"{FILE}::test_{n}"] for n in range(10)],
            {"alike": False},
            ([("file", 10, 0)], 0),
        ),
    },
)
def test_failures_on_main(shop, runs, fields, expected):
    for tests in runs:
        outage(shop, tests, **fields)
    assert shown(shop) == expected


def test_a_test_that_also_flakes_by_itself_keeps_its_section(red):
    outage(red, [TEST, OTHER])
    assert shown(red) == ([("alike", 2, 1)], 1)


@table("ends alone", {"a live lease": ("2027-01-07", 0), "an expired one": ("2027-01-01", 1)})
def test_an_outage_takes_in_a_test_with(shop, ends, alone):
    shop.push(leases(lease(locations=[location()], expires_on=ends, leased_on="2026-12-28")))
    outage(shop, [TEST, OTHER])
    assert shown(shop) == ([("alike", 2, 1)], alone)
