"""What the pages and their JSON twins say."""

from datetime import UTC, datetime, timedelta

import pytest

from flakewarden.bot.server.pages.chart import HEIGHT, WIDTH, chart
from tests.attempts import attempt_files
from tests.stories.driver import FILE, OTHER, POLICY, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.runner import Runner, propose_fix
from tests.stories.visiting import Visitor


@pytest.fixture
def visitor(stage):
    return Visitor(stage.url)


def data(story, path, **query):
    answer = Visitor(story.stage.url).get(f"/api/v1/repos/{story.repo.name}/{path}", **query)
    assert answer.status == 200, answer.body
    return answer.json


def sentences(node):
    return [
        (node["state"], node["text"]),
        *(one for it in node["children"] for one in sentences(it)),
    ]


def test_suspects_are_ranked_by_the_pull_requests_that_they_hit(story, visitor):
    assert "No test results have arrived yet." in visitor.get(f"/{story.repo.name}").text
    story.ci(story.flake("main", TEST, OTHER), OTHER)
    hit, broken = story.open_pr({"a.md": ""}), story.open_pr({"b.md": ""})
    story.ci(hit, TEST)  # as it did on main, and nobody has re-run it
    story.ci(broken, failure(OTHER, "no such name", "NameError"))

    found = data(story, "suspects")

    assert (found["conclusion"], found["title"]) == story.verdict() == ("failure", "2 red")
    assert [(one["test"], one["pulls_hit"], one["failed"]) for one in found["suspects"]] == [
        (TEST, [hit.number], 2),
        (OTHER, [], 2),  # the NameError is no flake
    ]
    page = visitor.get(f"/{story.repo.name.upper()}/")
    assert f"red {TEST} AssertionError: assert 41 == 42 1 0 s 40.0% 2 of 5" in page.text
    assert page.text.index(TEST) < page.text.index(OTHER)


def test_a_pull_request_is_judged_with_its_own_suspects(story, visitor):
    pull, base = story.open_pr({"a.md": ""}), f"/{story.repo.name}"
    story.flake(pull)
    assert "Nothing is red or owned on this branch." in visitor.get(base, pull="").text

    page = visitor.get(base, pull=f" #{pull.number}")

    [link] = [link for link in page.links if "/test?" in link]
    assert "Red. It blocks this pull request." in visitor.get(link).text
    assert data(story, "test", name=TEST)["state"] == "elsewhere"

    story.merge(pull)
    stale = visitor.get(link)
    assert f"Pull request #{pull.number} has merged" in stale.text
    assert "Red. It blocks main." in stale.text
    assert visitor.get(f"/api/v1/repos{base}/suspects", pull=pull.number).status == 404


def test_a_tests_runs_signatures_lease_and_verdict(begin, visitor):
    story = begin(lease_file(lease_row(locations=["AssertionError in test_total"])))
    story.flake()
    story.ci("main", skipped=[TEST])
    story.stage.clock.now += timedelta(days=3)
    story.ci("main", failure(said="too slow", kind="TimeoutError"))

    found = data(story, "test", name="total")

    assert [run["outcome"] for run in found["timeline"]] == ["flaked", "passed", "flaked"]
    assert [(one["location"], one["leased"]) for one in found["signatures"]] == [
        ("AssertionError in test_total", True),
        ("TimeoutError in test_total", False),
    ]
    assert [one for one in sentences(found["tree"]) if "It failed in" not in one[1]] == [
        ("red", "**Red.** It blocks `main`."),
        ("red", "1 failure is neither explained nor under a live lease."),
        ("owned", "1 failure is under its lease."),
        ("owned", "`@author` owns it through 2027-01-14 (UTC)."),
        (
            "note",
            "Its lease does not cover this new kind of failure: `TimeoutError in test_total`.",
        ),
    ]
    page = visitor.get(f"/{story.repo.name}/test", name=TEST)
    bars = [attributes["class"] for tag, attributes in page.tags if tag == "rect"]
    assert bars == ["mark-flaked", "mark-passed", "mark-flaked"]
    assert "@author through 2027-01-14 live 7 days left" in page.text
    assert "> check() E TimeoutError: too slow" in page.text
    assert f"/flake lease {TEST} <reason>" in page.text


def test_attempts_lead_to_the_evidence_of_each_run(begin, visitor):
    local = attempt_files(["passed"] * 5, test=TEST)
    story = begin(RUNNER | {f"ci/flake_attempts/{path}": it for path, it in local.items()})
    story.flake()
    pull = propose_fix(story)
    assert "queued" in [one["state"] for one in data(story, "test", name=TEST)["attempts"]]
    digest = Runner(story).claim().finish(failed=20)["attempt"]

    found = data(story, "test", name=TEST, pull=pull.number)

    assert found["state"] == "explained"
    assert f"was reproduced (attempt `{digest[:16]}`)" in sentences(found["tree"])[1][1]
    assert {one["state"]: one["look"] for one in found["attempts"]} == {
        "accepted": 2,
        "committed": 1,
    }
    page = visitor.get(f"/{story.repo.name}/test", name=TEST)
    evidence = visitor.get(next(link for link in page.links if link.endswith(digest)))
    assert "Parent: 20 of 50 failed. Fix: 0 of 50 failed." in evidence.text
    assert "Run 1, on the parent: failed def test_total():" in evidence.text
    runs = [link for link in evidence.links if "?run=" in link]
    assert "Run 100, on the fix: passed" in visitor.get(runs[-1]).text
    assert visitor.get(f"{runs[-1]}0").status == 404


def test_leases_come_by_expiry(begin, visitor):
    rows = [
        lease_row("a::later"),
        lease_row("b::today", expires_on="2027-01-04"),
        lease_row("c::lapsed", expires_on="2027-01-02", leased_on="2027-01-01"),
        lease_row("d::vague", expires_on="2027-01-15", reason="flaky on CI"),
    ]
    story = begin(lease_file(*rows))

    leases = data(story, "leases")["leases"]

    assert [(one["test_id"], one["state"], one["days_left"]) for one in leases] == [
        ("c::lapsed", "expired", -2),
        ("b::today", "live", 0),
        ("a::later", "live", 10),
        ("d::vague", "invalid", 11),
    ]
    page = visitor.get(f"/{story.repo.name}/leases")
    assert "2 days ago" in page.text
    assert "Its reason names no ticket" in page.text
    never_ran = visitor.get(next(link for link in page.links if "today" in link))
    assert "It is in none of its suite's latest runs." in never_ran.text


def test_the_weekly_counts(begin, visitor):
    story = begin(lease_file(lease_row(expires_on="2027-01-02", leased_on="2027-01-01")))
    story.docs_pr()

    this_week, last_week, *_ = data(story, "weekly")["weeks"]

    assert (this_week["monday"], this_week["expired_leases_that_blocked"]) == ("2027-01-04", 1)
    assert (last_week["monday"], last_week["expired_leases_that_blocked"]) == ("2026-12-28", 0)
    text = visitor.get(f"/{story.repo.name}/weekly").text
    assert "2027-01-04 1 0 0 0 tried, 0 landed 2026-12-28 0 0 0" in text


def test_the_chart_leaves_out_forks_and_what_lies_beyond_the_kept_passes(begin):
    story = begin({POLICY: "history_kept = 3"})
    story.flake()
    story.ci()
    run = story.start_ci(story.open_pr({"a.md": ""}, fork=True, by="stranger"))
    repo_ledger = story.stage.service.ledger.of(story.repo.id)
    repo_ledger.record(story.packed(run, TEST), fork=True, now=story.stage.clock.now)

    assert [run["outcome"] for run in data(story, "test", name=TEST)["timeline"]] == ["passed"] * 2


def test_how_a_test_may_be_named_and_what_is_refused(story, visitor):
    long = f"{FILE}::test_long[{'é' * 1500}]"
    cases = [f"{FILE}::test_case[1]", f"{FILE}::test_case[2]"]
    story.tests += [long, *cases]
    story.flake("main", long, *cases)
    base = f"/{story.repo.name}"

    links = [link for link in visitor.get(base).links if "/test?" in link]

    assert [visitor.get(link).status for link in links] == [200] * 3
    several = visitor.get(f"/api/v1/repos{base}/test", name="test_case")
    assert (several.status, several.json["tests"]) == (404, cases)
    for path, query, status, cause in [
        ("/test", {"name": "absent\0"}, 404, "no test on record fits"),
        ("/test", {}, 400, "say which test"),
        ("/leases", {"pull": "1e3"}, 400, "pull should be a number"),
        ("/suspects", {"branch": "x\0"}, 404, "is not judged"),
        ("/attempts/%00", {}, 404, "no runner's attempt"),
    ]:
        page, api = (visitor.get(root + base + path, **query) for root in ("", "/api/v1/repos"))
        assert (page.status, api.status) == (status, status), path
        assert cause in page.text
        assert cause in api.json["error"]


@pytest.mark.parametrize(
    ("span", "step"),
    [(0, "minute"), (3599, "10 minutes"), (86_400, "hour"), (5e6, "day"), (4e9, "785 days")],
)
def test_any_stretch_of_time_fits_the_chart_and_one_failure_shows(span, step):
    start = datetime(2027, 1, 4, 9, 0, 59, tzinfo=UTC)
    runs = [{"at": start.isoformat(), "outcome": "passed"}] * 499
    runs += [{"at": (start + timedelta(seconds=span)).isoformat(), "outcome": "flaked"}]

    drawn = chart(runs)

    assert drawn.step == step
    assert sum(bar.counts.total() for bar in drawn.bars) == 500
    assert drawn.bars[-1].x + drawn.bars[-1].width <= WIDTH
    assert drawn.bars[-1].parts[0] == ("flaked", HEIGHT - 3, 3)
