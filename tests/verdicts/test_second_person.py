"""Whose approval counts, and for how long."""

from tests.verdicts.shop import FEATURE, TEST, Shop, decisions, lease, leases, policy
from tests.verdicts.tables import codes, table

SOLO = "second_person = false"
LEASE, POLICY = leases(lease()), policy("lease_days = 7")
DECISION = decisions({"test_id": TEST, "failures": ["0" * 12]})


def refusal(verdict):
    """Why the one change is not granted. The check fails for as long as it is not."""
    [ask] = verdict.asks
    assert (verdict.conclusion != "failure") == ask.granted
    return None if ask.granted else codes(ask.consent.refused)


@table(
    "files by expected",
    {
        "a lease, by nobody": (LEASE, [], ""),
        "a lease, by a writer": (LEASE, ["reviewer"], None),
        "a lease, by its author": (LEASE, ["Author"], "approval-by-self"),
        "a lease, by a reader": (LEASE, ["reader"], "approval-without-write"),
        "a lease, by a bot with write access": (LEASE, ["helper[bot]"], "approval-by-bot"),
        "a lease, by a reader and a writer": (LEASE, ["reader", "reviewer"], None),
        "the policy, by nobody": (POLICY, [], ""),
        "the policy, by a writer": (POLICY, ["reviewer"], None),
        "the policy that would allow it, by its author": (
            policy(SOLO),
            ["author"],
            "approval-by-self",
        ),
        "a decision, by a writer": (DECISION, ["reviewer"], "approval-needs-maintainer"),
        "a decision, by a maintainer": (DECISION, ["maintainer"], None),
    },
)
def test_an_approval_of(shop, files, by, expected):
    pull = shop.pull(files)
    for login in by:
        shop.approve(pull, login)
    assert refusal(shop.judge(pull)) == expected


@table(
    "approved pushed expected",
    {
        "the row stays": (LEASE, FEATURE, None),
        "the row changes": (LEASE, leases(lease(expires_on="2027-01-18")), "approval-stale"),
        "the row comes later": (FEATURE, LEASE, "approval-stale"),
        "the policy gains a comment": (POLICY, policy("lease_days = 7  # a week"), None),
        "the policy changes": (POLICY, policy("lease_days = 8"), "approval-stale"),
    },
)
def test_a_push_after_an_approval(shop, approved, pushed, expected):
    pull = shop.approve(shop.pull(approved))
    shop.push(pushed, to=pull)
    assert refusal(shop.judge(pull)) == expected


@table("head", {"not known": (None,), "lost": ("0" * 40,)})
def test_an_approval_whose_head_cannot_be_read_is_stale(shop, head):
    assert refusal(shop.judge(shop.approve(shop.pull(LEASE), head=head))) == "approval-stale"


@table(
    "by counted own",
    {
        "alone": (["author"], "author", True),
        "beside a second person's": (["author", "reviewer"], "reviewer", False),
    },
)
def test_where_the_policy_allows_a_self_approval_it_is_marked(by, counted, own):
    shop = Shop(policy(SOLO))
    pull = shop.pull(LEASE)
    for login in by:
        shop.approve(pull, login)
    [ask] = shop.judge(pull).asks
    assert (ask.granted, ask.consent.by, ask.consent.own) == (True, counted, own)


@table(
    "files expected",
    {"that setting": (policy(SOLO), None), "any other": (POLICY, "approval-by-self")},
)
def test_a_sole_writer_may_approve_only_the_policy_that_allows_self_approval(shop, files, expected):
    pull = shop.approve(shop.pull(files), "author")
    assert refusal(shop.judge(pull, sole_writer="author")) == expected
