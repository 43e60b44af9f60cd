import json

ROW = {"test_id": "a", "owner": "@author", "reason": "slow, #12", "expires_on": "2027-01-14"}
LEASES = {"ci/flake_leases.json": json.dumps({"leases": [ROW]})}


def test_a_lease_holds_through_its_last_day(project):
    project.write(LEASES)
    live = project.flakewarden("leases", "check", "--today", "2027-01-14", cwd=project.root / "ci")
    assert live.returncode == 0
    assert "@author owns it through 2027-01-14" in live.stdout

    late = project.flakewarden("leases", "check", "--today", "2027-01-15", "--json")
    (row,) = json.loads(late.stdout)["leases"]
    assert (late.returncode, row["test_id"], row["valid"]) == (1, "a", False)
    assert row["codes"] == ["expired"]
    assert "expired on 2027-01-14" in row["problems"][0]


def test_the_checkouts_policy_applies(project):
    project.write(LEASES | {".github/flakewarden.toml": "lease_days = 3"})
    done = project.flakewarden("leases", "check", "--today", "2027-01-04")
    assert done.returncode == 1
    assert "the policy allows 3" in done.stdout


def test_no_file_is_no_leases_but_an_empty_one_is_an_error(project):
    done = project.flakewarden("leases", "check", "--json")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"leases": []})

    project.write({"ci/flake_leases.json": ""})
    done = project.flakewarden("leases", "check", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "line 1: the file is empty" in done.stderr


def test_an_ambiguous_day_is_refused(project):
    done = project.flakewarden("leases", "check", "--today", "01/02/2027")
    assert done.returncode == 2
    assert "--today should be a date written YYYY-MM-DD" in done.stderr
