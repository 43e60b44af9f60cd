import json

LEASES = "ci/flake_leases.json"
EXPIRED = {"test_id": "old", "owner": "@author", "reason": "slow, #12", "expires_on": "2020-01-01"}


def stage(project, *rows):
    project.write({LEASES: json.dumps({"leases": rows})})
    project.git("add", "--all")


def test_a_malformed_claim_is_refused_with_the_right_form(project):
    project.write({"message": "Fix\n\n# Comment\nFlake-cause: t -> a.py\nFlake-mechanism: clock\n"})
    done = project.flakewarden("hook", "commit-msg", "message")
    assert done.returncode == 1
    assert "line 4: expected <test> => <path>" in done.stderr
    assert "Flake-cause: <test> => <path>[, <path>...]" in done.stderr


def test_what_git_will_drop_from_the_message_is_ignored(project):
    message = (
        "Fix\n\nFlake-cause: t => a.py\n# Flake-move: x\nFlake-mechanism: clock\n"
        f"# {'-' * 24} >8 {'-' * 24}\n Flake-cause: a line of the diff\n"
    )
    project.write({"message": message.replace("\n", "\r\n").encode()})
    done = project.flakewarden("hook", "commit-msg", "message")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_new_row_is_refused_with_a_row_that_passes_once_filled_in(project):
    stage(project, EXPIRED)
    project.commit()
    stage(project, EXPIRED, {"test_id": "new", "reason": "slow", "expires_on": "2999-01-01"})
    refused = project.flakewarden("hook", "pre-commit")
    assert refused.returncode == 1
    assert "'new' is refused" in refused.stderr
    assert "'old'" not in refused.stderr

    row = refused.stderr.split("capitals:")[1]
    for blank, value in {"TODO": "@author", "ISSUE": "7", "FAILURES/RUNS": "3/40"}.items():
        row = row.replace(blank, value)
    stage(project, EXPIRED, json.loads(row))
    assert project.flakewarden("hook", "pre-commit").returncode == 0


def test_the_row_to_paste_counts_a_renewal(project):
    stage(project, EXPIRED)
    project.commit()
    stage(project, EXPIRED | {"expires_on": "2999-01-01"})
    row = project.flakewarden("hook", "pre-commit").stderr.split("capitals:")[1]
    assert json.loads(row)["renewals"] == 1


def test_an_expired_row_can_be_removed_while_another_stays(project):
    stage(project, EXPIRED, EXPIRED | {"test_id": "older"})
    project.commit()
    stage(project, EXPIRED)
    project.write({LEASES: "broken, but not staged"})
    assert project.flakewarden("hook", "pre-commit").returncode == 0


def test_each_broken_file_is_named_even_in_the_first_commit(project):
    files = {LEASES: "", "ci/flake_decisions.json": "{}", ".github/flakewarden.toml": "mod = 1"}
    project.write(files)
    project.git("add", "--all")
    project.write(dict.fromkeys(files))
    done = project.flakewarden("hook", "pre-commit")
    assert done.returncode == 1
    assert all(f"{path}, line 1: " in done.stderr for path in files)
