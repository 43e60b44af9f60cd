"""A test that never reached a judged branch leaves with its deletion."""

from flakewarden.checks.verdict.deletions import deleted_new_tests
from tests.verdicts.shop import FEATURE, FILE, FILES, OTHER, TEST, listing
from tests.verdicts.tables import outcome, table, why

RED, GREEN = "failure: red", "success"
OWN_FILE, MOVED_FILE = "tests/test_draft.py", "tests/test_orders.py"
BESIDE, APART = f"{FILE}::test_draft", f"{OWN_FILE}::test_draft"
DRAFT = "def test_draft():\n    order = place(['tea'])\n    assert order.state == 'done'\n"
UNLIKE = "def test_refund():\n    with pytest.raises(Refused):\n        refund(None)\n"
RENAMED = DRAFT.replace("test_draft", "test_order")
MAINS = listing(TEST, OTHER)


def beside(text):
    return {FILE: f"{FILES[FILE]}\n\n{text}"}


def flaked(shop, files, test):
    shop.flake(pull := shop.pull(FEATURE | files), test)
    return pull


@table(
    "later after expected",
    {
        "it is deleted": (beside(""), MAINS, GREEN),
        "the file is as main has it": ({FILE: FILES[FILE]}, MAINS, GREEN),
        "no run has reported yet": (beside(""), {}, GREEN),
        "an unlike test comes": (beside(UNLIKE), listing(TEST, f"{FILE}::test_refund"), GREEN),
        "it is renamed": (beside(RENAMED), listing(TEST, OTHER, f"{FILE}::test_order"), RED),
        "it is renamed and edited": (beside(RENAMED.replace("tea", "tee")), MAINS, RED),
        "it is renamed out of the suite": (beside(DRAFT.replace("test_", "old_")), MAINS, RED),
        "it is switched off by its name": (beside(DRAFT.replace("test_", "_test_")), MAINS, RED),
        "it is commented out": (beside(DRAFT.replace("def", "# def")), MAINS, RED),
        "it is skipped": (beside(f"@skip\n{DRAFT}"), listing(TEST, skipped=[BESIDE]), RED),
        "it is deselected": (beside(f"@pytest.mark.slow\n{DRAFT}"), MAINS, RED),
        "the run leaves it out": ({"feature.py": "a = 2\n"}, listing(TEST), RED),
        "it moves": (beside("") | {MOVED_FILE: DRAFT}, MAINS, RED),
        "it moves, renamed": (beside("") | {MOVED_FILE: RENAMED}, MAINS, RED),
        "it moves, rewritten": (beside("") | {MOVED_FILE: "def test_draft():\n  a()\n"}, {}, RED),
    },
)
def test_a_draft_beside_mains_tests(shop, later, after, expected):
    shop.push(later, to=(pull := flaked(shop, beside(DRAFT), BESIDE)))
    assert outcome(shop.judge(pull, after=after)) == expected


@table(
    "later expected reason",
    {
        "the file goes": ({OWN_FILE: None}, GREEN, ""),
        "the file is emptied": ({OWN_FILE: ""}, GREEN, ""),
        "the file is renamed": ({OWN_FILE: None, MOVED_FILE: DRAFT}, RED, "gone"),
    },
)
@table("before", {"main has reported": (MAINS,), "it never has": ({},)})
def test_a_draft_in_a_file_of_its_own(shop, before, later, expected, reason):
    shop.push(later, to=(pull := flaked(shop, {OWN_FILE: DRAFT}, APART)))
    verdict = shop.judge(pull, before=before)
    assert outcome(verdict) == expected
    assert not before or why(verdict) == reason


@table(
    "cases after expected",
    {
        "is removed": ("['a']", ["a"], GREEN),
        "is renamed": ("['a', 'c']", ["a", "c"], RED),
        "is not run": ("['a', 'b']", ["a"], RED),
    },
)
def test_a_new_case_of_mains_test(shop, cases, after, expected):
    pull = flaked(shop, beside("CASES = ['a', 'b']\n"), f"{TEST}[b]")
    shop.push(beside(f"CASES = {cases}\n") | {"feature.py": "a = 2\n"}, to=pull)
    facts = {"before": listing(f"{TEST}[a]"), "after": listing(*(f"{TEST}[{c}]" for c in after))}
    assert outcome(shop.judge(pull, **facts)) == expected


@table("before", {"lists it": (MAINS,), "lacks it": (listing(OTHER),), "is unknown": ({},)})
def test_a_test_that_main_has_takes_a_decision_where_its_inventory(shop, before):
    shop.push({FILE: None}, to=(pull := flaked(shop, {}, TEST)))
    assert outcome(shop.judge(pull, before=before, after=listing(OTHER))) == RED


def test_it_comes_back_with_its_failures(shop):
    pull = flaked(shop, {OWN_FILE: DRAFT}, APART)
    shop.push({OWN_FILE: None}, to=pull)
    shop.push({OWN_FILE: DRAFT}, to=pull)
    assert outcome(shop.judge(pull, after=listing(TEST, APART))) == RED


def test_a_failing_commit_that_is_lost_shows_no_deletion(shop):
    pull = flaked(shop, {OWN_FILE: DRAFT}, APART)
    shop.git.lose(pull.head)
    pull.head = pull.start
    shop.push(FEATURE, to=pull)
    assert outcome(shop.judge(pull)) == RED


@table("deleted expected", {"before": (True, GREEN), "after": (False, RED)})
@table("judged", {"judged at its last head": (True,), "merged unjudged": (False,)})
def test_deleted_before_or_after_the_merge(shop, judged, deleted, expected):
    pull = flaked(shop, {OWN_FILE: DRAFT}, APART)
    if deleted:
        shop.push({OWN_FILE: None}, to=pull)
    pull.deleted = deleted_new_tests(shop.facts(pull)) if judged else None
    shop.merge(pull)
    later = shop.pull(None if deleted else {OWN_FILE: None})
    assert outcome(shop.judge()) == outcome(shop.judge(later)) == expected


def test_a_later_pull_request_brings_it_back_with_its_failures(shop):
    shop.push({OWN_FILE: None}, to=(pull := flaked(shop, {OWN_FILE: DRAFT}, APART)))
    pull.deleted = deleted_new_tests(shop.facts(pull))
    shop.merge(pull)
    again, with_it = shop.pull({OWN_FILE: DRAFT}), listing(TEST, OTHER, APART)
    assert outcome(shop.judge(again, after=with_it)) == RED
    shop.merge(again)
    assert outcome(shop.judge(after=with_it)) == RED
