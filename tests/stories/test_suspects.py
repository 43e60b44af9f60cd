"""What makes a test a suspect, and what does not."""

from tests.stories.driver import FILE, OTHER, POLICY, TEST, failure

RED, GREEN = ("failure", "1 red"), ("success", "No flaky failures")


def test_time_and_compaction_forgive_nothing(begin):
    story = begin({POLICY: "history_kept = 2\n"})
    first = story.flake()
    for number in range(3):
        story.push("main", {"README.md": f"Edition {number}\n"})
        story.ci()
    runs = story.stage.service.ledger.of(story.repo.id).runs
    assert len(runs.where()) == 5

    story.advance(days=400)

    assert len(runs.where()) == 4  # the failure, its pass and the newest two
    pull = story.docs_pr()
    assert story.verdict(pull) == story.verdict() == RED
    assert f"{first.url}/attempts/1" in story.summary(pull)
    assert f"{first.url}/attempts/2" in story.summary(pull)
    assert "[failed 1 of 6 runs" in story.summary(pull)


def test_a_pass_and_then_a_failure_indicts_too(story):
    story.ci(story.ci(), TEST)
    assert story.verdict() == RED


def test_an_empty_commit_is_the_same_code(story):
    pull = story.open_pr({"cart.py": "total = sum\n"})
    story.ci(pull, TEST)
    story.push(pull.branch, message="Trigger CI")
    story.ci(pull)
    assert story.verdict(pull) == RED


def test_a_failure_that_the_author_then_fixes_is_no_flake(story):
    pull = story.open_pr({"cart.py": "total = max\n"})
    story.ci(pull, TEST)
    story.push(pull.branch, {"cart.py": "total = sum\n"})
    story.ci(pull)
    assert story.verdict(pull) == GREEN
    story.merge(pull)
    story.ci()
    assert story.verdict() == GREEN


def test_main_breaking_and_being_mended_is_no_flake(story):
    story.push("main", {"cart.py": "total = max\n"})
    story.ci("main", TEST)
    story.push("main", {"README.md": "Still broken.\n"})
    story.ci("main", TEST)
    story.push("main", {"cart.py": "total = sum\n"})
    story.ci()
    assert story.verdict() == GREEN


def test_linux_passing_while_windows_fails_is_no_flake(story):
    run = story.start_ci()
    story.upload(run, variant="linux")
    story.upload(run, TEST, variant="windows")
    run.finish("failure")
    story.settle()
    assert story.verdict() == GREEN


def test_a_failure_in_one_suite_and_a_pass_in_another_is_no_flake(story):
    story.ci(story.ci("main", TEST, suite="unit"), suite="e2e")
    assert story.verdict() == GREEN


def test_two_suites_that_share_a_name_are_told_apart(story):
    run = story.start_ci()
    story.upload(run, suite="unit")
    story.upload(run, failure(retried=True), suite="e2e")
    run.finish()
    story.settle()
    assert f"### Red: `e2e:{TEST}`" in story.summary()


def test_a_test_that_moves_between_shards_is_one_test(story):
    run = story.start_ci()
    story.upload(run, TEST, tests=[TEST], shard="1/2")
    story.upload(run, tests=[OTHER], shard="2/2")
    run.finish("failure")
    run.rerun()
    story.upload(run, tests=[OTHER], shard="1/2")
    story.upload(run, tests=[TEST], shard="2/2")
    run.finish()
    story.settle()
    assert story.verdict() == RED
    assert "no longer runs" not in story.summary()


def test_a_skipped_or_missing_test_is_not_a_pass(story):
    run = story.ci("main", TEST)
    story.ci(run, skipped=[TEST])
    story.ci(run, tests=[OTHER])
    assert story.verdict() == GREEN


def test_a_suspect_stays_red_when_it_is_skipped_or_disappears(story):
    story.flake()
    story.push("main", {FILE: "skipped = True\n"})
    story.ci(skipped=[TEST])
    assert story.verdict() == RED
    assert "a skip is not a pass" in story.summary()
    story.push("main", {FILE: ""})
    story.ci(tests=[OTHER])
    assert story.verdict() == RED
    assert "It no longer runs" in story.summary()


def test_uploads_that_overtake_each_other_still_show_the_failure_going_away(story):
    story.push("main", {"a.py": "a = 1\n"})
    slow = story.start_ci()
    story.push("main", {"b.py": "b = 1\n"})
    story.ci()
    story.upload(slow, TEST)
    slow.finish("failure")
    story.settle()
    assert story.verdict() == ("success", "1 unconfirmed")


def test_updating_a_branch_leaves_its_failure_unconfirmed(story):
    pull = story.open_pr({"cart.py": "total = sum\n"})
    story.ci(pull, TEST)
    story.push("main", {"other.py": "a = 1\n"})
    story.repo.update_branch(pull)
    story.ci(pull)
    assert story.verdict(pull) == ("success", "1 unconfirmed")
    assert story.verdict(story.docs_pr()) == GREEN


def test_a_failure_that_came_from_a_broken_base_is_not_the_pull_requests(story):
    story.push("main", {"cart.py": "total = max\n"})
    story.ci("main", TEST)
    pull = story.open_pr({"other.py": "a = 1\n"})
    story.ci(pull, TEST)
    story.push("main", {"cart.py": "total = sum\n"})
    story.ci()
    story.repo.update_branch(pull)
    story.ci(pull)
    assert story.verdict(pull) == GREEN


def test_the_same_upload_twice_is_stored_once(story):
    run = story.start_ci()
    upload = story.packed(run, TEST)
    client = story.client(run.oidc_token(story.stage.url))
    first, second = (client.upload(story.repo.name, upload) for _ in range(2))
    assert (first.new, second.new, second.run) == (True, False, first.run)
    run.finish("failure")
    story.ci(run)
    assert "[failed 1 of 2 runs" in story.summary()
