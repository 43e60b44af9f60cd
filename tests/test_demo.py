import json


def test_the_demo_tells_its_whole_story(project):
    done = project.flakewarden("demo", "--json", env={"FLAKEWARDEN_DATABASE_URL": "not-for-demos"})
    assert done.returncode == 0, done.stderr
    steps = [(step["name"], step["conclusion"]) for step in json.loads(done.stdout)["steps"]]
    assert steps == [
        ("a re-run passes", "failure"),
        ("a lease is proposed", "failure"),
        ("the lease lands", "neutral"),
        ("the lease is renewed", "neutral"),
        ("the lease expires", "failure"),
        ("a second renewal is escalated", "failure"),
        ("a comment is no fix", "failure"),
        ("a no-op is refused", "failure"),
        ("the real fix is accepted", "success"),
        ("the fix lands", "success"),
        ("a revert is red", "failure"),
        ("a counterexample is stable", "failure"),
        ("the property is out of reach", "failure"),
        ("a new flake is stopped", "failure"),
    ]
