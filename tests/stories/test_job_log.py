"""What a failed job says of its failures, and the next steps as data."""

from pathlib import Path

from markdown_it import MarkdownIt

from flakewarden.bot.runner.ci.job_log import write_summary
from flakewarden.checks.runs.upload import Triaged
from tests.stories.driver import FILE, OTHER, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.runner import Runner, accepted_fix, diagnosis, propose_fix

TESTS = """\
import os


def test_total():
    assert "total" not in os.environ["FAILING"]


def test_empty():
    assert "empty" not in os.environ["FAILING"]
"""


def kinds(story, *failing):
    story.ci(story.open_pr({f"{len(story.repo.pulls)}.md": ""}), *failing)
    return [one.kind for one in story.receipt.triaged]


def steps(story, query=""):
    return [(one["action"], one["test"], one["blocking"]) for one in story.status(query)["next"]]


def test_run_tells_a_known_flake_from_a_new_failure(begin):
    story = begin(RUNNER | {FILE: TESTS, ".github/CODEOWNERS": "tests/ @reviewer"})

    def job(run, failing):
        env = {"FAILING": failing, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = story.job(run, ["run", "--", "pytest", "-q"], env)
        return done, Path(run.variables["RUNNER_TEMP"], "GITHUB_STEP_SUMMARY").read_text()

    job(first := story.start_ci(), "total")
    assert job(story.start_ci(first), "")[1] == ""
    story.comment(story.issue(), "/flake diagnose total")
    runner = Runner(story).claim()
    runner.answer(diagnosis=diagnosis(runner.order.task.commit))

    done, summary = job(story.start_ci(pull := story.open_pr({"a.md": ""})), "total empty")

    page = f"{story.stage.url}/{story.repo.name}/test?name=tests%2Ftest_cart.py%3A%3Atest_total"
    page += f"&pull={pull.number}"
    assert done.returncode == 1
    assert done.stderr.splitlines()[-2:] == [
        f"flakewarden: new failure: {OTHER}",
        f"flakewarden: known flake: {TEST} (red; flaked in 2 of 3 runs; owner @reviewer; "
        f"cause randomness at cart.py:2) {page}",
    ]
    assert f"### New failures\n\nThese are no known flakes.\n\n- `{OTHER}`\n" in summary
    assert f"- [`{TEST}`]({page}): red; flaked in 2 of 3 runs; owner `@reviewer`" in summary


def test_only_the_same_failure_is_the_known_flake(begin):
    story = begin(RUNNER)
    story.ci("main", OTHER)  # broken, which is no flake
    story.flake("main", TEST, tests=[TEST])
    broken = failure(said="no such name", kind="NameError")
    assert kinds(story, OTHER, TEST) == ["new", "known"]
    assert kinds(story, broken) == ["other"]
    assert kinds(story, failure(retried=True)) == []


def test_a_fixed_flake_that_fails_alike_is_back(begin):
    story = begin(RUNNER)
    story.flake()
    story.merge(accepted_fix(story))
    assert kinds(story, TEST) == ["recurred"]
    assert kinds(story, failure(said="no such name", kind="NameError")) == ["new"]


def test_what_another_pull_request_saw_flake_is_known_and_so_is_what_a_lease_covers(begin):
    story = begin(lease_file(lease_row(OTHER)))
    story.flake("main", OTHER)
    story.flake(story.open_pr({"a.md": ""}))
    assert kinds(story, OTHER, TEST) == ["known", "known"]
    assert [(one.state, one.owner) for one in story.receipt.triaged] == [
        ("owned", "@author"),
        (None, ""),
    ]


def test_a_hostile_name_stays_text_in_the_summary(tmp_path):
    text = "`` <b>x</b>\n# [a](http://evil.test) | @all"
    one = Triaged(test=text, kind="known", owner=text, cause=text, url="javascript:alert(1)")
    write_summary([one] * 60, file := tmp_path / "summary")
    html = MarkdownIt().render(file.read_text())
    assert (html.count("<code>"), html.count("<li>")) == (150, 51)
    assert ("<b>" in html, "<a" in html, "<h1" in html) == (False, False, False)


def test_the_next_steps_follow_a_flake_to_its_fix(begin):
    story = begin(RUNNER)
    assert steps(story) == []
    story.flake()
    fix, lease = story.status()["next"]
    assert fix["run"] == ["flakewarden", "fix", "--test", TEST]
    assert (fix["needs_person"], lease["needs_person"]) == (False, True)
    assert all(
        text in story.summary() for text in (fix["comment"], fix["trailers"], lease["comment"])
    )

    asked = story.ask(story.issue(), lease["comment"].replace("<reason>", "a set"))
    assert steps(story, f"pull={asked.number}")[0] == ("approve", TEST, True)
    story.land(asked)
    assert steps(story, "test=total") == [("fix", TEST, False)]

    pull = propose_fix(story)
    assert steps(story, f"pull={pull.number}") == [("wait", TEST, False)]
    Runner(story).claim().finish(failed=1)
    [again] = story.status(f"pull={pull.number}")["next"]
    assert (again["code"], again["run"][:2]) == ("look-refused", ["flakewarden", "reproduce"])
