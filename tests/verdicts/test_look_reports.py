"""Which report of a runner a look takes. Nothing in it is believed but its runs."""

from dataclasses import replace

from flakewarden.checks.attempts import read_bundle
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy
from tests.attempts import attempt_files, results
from tests.verdicts import jobs
from tests.verdicts.shop import FIX, OTHER, SUITE, TEST, claim
from tests.verdicts.tables import table


def reported(shop, failed=25, edit=None, number=1, asked_fix="b" * 40, **differences):
    """A running look, once its runner has reported an attempt with these differences."""
    jobs.look(shop, shop.pull(FIX, claim()), "running")
    task = replace(shop.jobs[-1].task, parent="a" * 40, fix=asked_fix)
    look = replace(shop.jobs[-1], task=task, number=number)
    asked = {"job": look.dispatch.id, "suite": SUITE, "test": TEST, "causes": task.causes}
    files = attempt_files(results(failed), **asked | differences)
    [kept] = read_bundle(files).attempts
    if edit:
        files = {
            name: data.replace(*edit) if b'"schema"' in data else data
            for name, data in files.items()
        }
    return look.reported(kept.digest, files, Policy())


@table(
    "failed number accepted",
    {
        "enough at the first look": (7, 1, True),
        "too few": (6, 1, False),
        "too few at the second, though the attempt says first": (7, 2, False),
    },
)
def test_the_verdict_is_worked_out_again(shop, failed, number, accepted):
    look = reported(shop, failed, number=number)
    assert (look.dispatch.state, look.proof is not None) == ("reported", accepted)


@table(
    "report cause",
    {
        "an edited attempt": (
            {"edit": (b'"look":1,"made', b'"look":2,"made')},
            "its name is not the SHA-256",
        ),
        "an edited record": (
            {"edit": (b'"failed":25,"location', b'"failed":50,"location')},
            "records/",
        ),
        "another job's": ({"job": "another"}, "for another job"),
        "another test's": ({"test": OTHER}, "for another test"),
        "another commit's": ({"asked_fix": "c" * 40}, "for another commit"),
        "other causes": ({"causes": ()}, "for another cause"),
        "other conditions": (
            {"conditions": Conditions(env={"TZ": "UTC"})},
            "another set of conditions",
        ),
    },
)
def test_a_report_that_is_rejected_explains_nothing_and_costs_its_look(shop, report, cause):
    look = reported(shop, **report)
    assert (look.dispatch.state, look.proof) == ("rejected", None)
    assert cause in look.dispatch.detail
    assert look.counted_at
