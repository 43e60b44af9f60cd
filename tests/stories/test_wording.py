"""What users read, word for word. The files are in __snapshots__/test_wording."""

import pytest

from tests.snapshots import Markdown
from tests.stories.driver import (
    FILE,
    FILES,
    LEASES,
    OTHER,
    POLICY,
    RUNNER,
    TEST,
    failure,
    lease_file,
    lease_row,
)
from tests.stories.repairing import proven
from tests.stories.runner import FIX, Runner, diagnosis, propose_fix


def check_text(story, target="main"):
    check = story.check(target)
    notes = [
        f"- {one['annotation_level']} at {one['path']}:{one['start_line']}, "
        f"{one['title']}: {one['message']}"
        for one in check.annotations
    ]
    parts = [f"# {check.conclusion or check.status}: {check.title}", check.summary]
    return "\n\n".join([*parts, *(["# Annotations", "\n".join(notes)] if notes else [])])


def page_text(page):
    """Of an issue or a pull request."""
    return f"# {page.title}\n\n{page.body}"


def conversation_text(story, where):
    return "\n\n".join(f"## {one.author}\n\n{one.body}" for one in story.repo.comments(where))


@pytest.fixture
def reads(snapshot):
    """Holds a text to the snapshot of this name."""
    markdown = snapshot.with_defaults(extension_class=Markdown)

    def compare(name, text):
        assert text == markdown(name=name)

    return compare


def test_check(story, reads):
    run = story.ci("main", TEST)
    reads("green", check_text(story))  # one failure is the test job's business
    story.ci(run)
    reads("red", check_text(story))
    assert story.check().details_url == f"{story.stage.url}/{story.repo.name}"


def test_reports(story, reads):
    pull = story.docs_pr()
    story.push(pull.branch, {"a.py": "a = 1\n"})
    run = story.start_ci(pull)
    story.settle()
    reads("awaited", check_text(story, pull))
    run.finish("failure")
    story.settle()
    reads("missing", check_text(story, pull))
    story.ci(run)
    reads("gap", check_text(story, pull))
    story.push(pull.branch, {"b.py": "b = 1\n"})
    story.ci(pull, failure(OTHER, retried=True))
    reads("retried", check_text(story, pull))


def test_policy(begin, reads):
    story = begin({POLICY: 'mode = "observe"\nblocking = "affected"\n'})
    story.flake()
    reads("observing", check_text(story))
    pull = story.open_pr({"a.py": "a = 1\n"})
    story.ci(pull)
    reads("not-affected", check_text(story, pull))
    story.push("main", {POLICY: 'mode = "observe"\nlease_day = 7\n'})
    story.ci()
    reads("unreadable", check_text(story))


def test_lease(begin, reads):
    story = begin({".github/CODEOWNERS": "tests/ @reviewer\n"})
    story.flake()
    asked = story.issue()
    pull = story.ask(asked, "/flake lease test_total the order of a set")
    reads("pull-request", f"{page_text(pull)}\n\n```json\n{story.repo.read(pull.head, LEASES)}```")
    story.approve(pull, "author")
    reads("check-that-awaits-approval", check_text(story, pull))
    story.land(pull)
    reads("check-when-owned", check_text(story))

    [issue] = story.expiry_issues
    reads("issue", page_text(issue))
    story.advance(days=11)
    reads("issue-three-days-ahead", page_text(issue))
    story.advance(days=4)
    reads("issue-when-expired", page_text(issue))
    reads("check-when-expired", check_text(story))
    reads("renewal", page_text(story.ask(issue, "/flake renew waiting for upstream")))
    reads("replies", "\n\n".join(conversation_text(story, one) for one in (asked, issue)))


def test_refused_rows(begin, reads):
    rows = [
        lease_row(f"{FILE}::test_a", owner=""),
        lease_row(f"{FILE}::test_b", reason="agent skip, PAY-7"),
        lease_row(f"{FILE}::test_c", reason="flaky on CI"),
    ]
    story = begin(lease_file(*rows))
    reads("on-main", check_text(story))
    renewed = lease_row(f"{FILE}::test_a", expires_on="2027-01-18")
    pull = story.open_pr(
        lease_file(renewed, lease_row(reason="see #999")) | {POLICY: "lease_days = 7\n"}
    )
    reads("in-a-pull-request", check_text(story, pull))


def test_fix(begin, reads):
    story = begin(RUNNER)
    story.flake()
    pull = propose_fix(story, {"cart.py": "# Fixed.\n" + FILES["cart.py"]})
    story.comment(pull, "/flake reproduce")
    reads("only-a-comment", check_text(story, pull))
    assert story.repo.dispatched == []

    story.amend(pull, FIX)
    story.ci(pull)
    reads("waiting-for-a-runner", check_text(story, pull))
    Runner(story).claim().finish(failed=6)
    reads("refused", check_text(story, pull))
    story.comment(pull, "/flake reproduce test_total runs=80")
    Runner(story).claim().finish(failed=20)
    reads("accepted", check_text(story, pull))
    reads("replies", conversation_text(story, pull))

    story.merge(pull)
    story.push("main", {"a.py": "a = 1\n"})
    story.ci("main", TEST)
    reads("recurred", check_text(story))


def test_unconfirmed(story, reads):
    def episode(number):
        story.push("main", {f"a{number}.py": "a = 1\n"})
        story.ci("main", TEST)
        story.push("main", {f"b{number}.py": "b = 1\n"})
        story.ci()

    episode(1)
    story.advance(days=400)
    reads("once", check_text(story))
    episode(2)
    reads("again", check_text(story))


def test_commands(story, reads):
    story.flake("main", TEST, OTHER)
    issue = story.issue()
    for typed in (
        "/flake leese test_total why",
        "/flake lease test_total <reason>",
        "/flake lease test_cart why",
        "/flake lease test_totl why",
        "/flake lease test_total days=30 why",
        "/flake lease test_total auto-quarantine",
        "/flake renew why",
        "/flake approve",
        "/flake close run=https://ci.test/7 why",
        "> /flake lease test_total why",
    ):
        story.comment(issue, typed)
    story.comment(issue, "/flake lease test_total why", by="reader")
    reads("mistakes", conversation_text(story, issue))
    assert story.repo.pulls == story.expiry_issues == []
    assert issue.comments[0].reactions == ["confused"]

    reads("help", story.comment(issue, "/flake help", by="stranger"))
    reads("status", story.comment(issue, "/flake status", by="stranger"))
    reads("status-of-one-test", story.comment(issue, "/flake status total"))

    pull = story.open_pr({"a.py": "a = 1\n"})
    story.ci(pull)
    story.comment(pull, "/flake override checkout is down")
    story.comment(pull, "/flake approve", by="reviewer")
    story.comment(pull, "/flake approve", by="maintainer")
    reads("overridden", check_text(story, pull))
    reads("decision", page_text(story.ask(pull, "/flake close test_total the disk was full")))
    reads("replies-on-a-pull-request", conversation_text(story, pull))


def test_repair(begin, reads):
    story = begin(RUNNER, unasked=True)
    story.flake()
    Runner(story).claim().answer(diagnosis=diagnosis("any"))
    reads("diagnosed", check_text(story))
    pull = proven(story, issue := story.issue())
    reads("replies", conversation_text(story, issue))
    reads("pull-request", page_text(pull))
    reads("commit", story.repo.store.commits[pull.head].message)
