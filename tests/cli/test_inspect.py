import json

from click.testing import CliRunner

from flakewarden.bot.cli.main import cli

REPORT = """<testsuites name="pytest tests"><testsuite name="pytest">
<testcase classname="tests.test_a.TestB" name="test_c[x]">
<failure message="assert 1 == 2"/></testcase>
<testcase classname="tests.test_a" name="test_d"/>
<testcase classname="tests.test_a" name="test_e"><skipped/></testcase>
</testsuite></testsuites>"""


def test_counts_match_the_outside_corpus(shared_data):
    found, expected = {}, {}
    for listing in (shared_data / "reports").glob("*/expected.json"):
        for name, counts in json.loads(listing.read_text()).items():
            arguments = ["inspect", str(listing.parent / name), "--json"]
            answer = json.loads(CliRunner().invoke(cli, arguments).stdout)
            keys = ("cases", "failed", "skipped", "retried")
            found[name] = [answer[key] for key in keys]
            expected[name] = [counts[key] for key in keys]
    assert len(found) > 60
    assert found == expected


def test_json_names_each_case_and_signs_the_failures(project):
    project.commit({"api/tests/test_a.py": "", "out/junit.xml": REPORT})
    answer = json.loads(project.flakewarden("inspect", "out/*.xml", "out", "--json").stdout)
    failed, passed, _ = answer.pop("tests")
    assert answer == {"cases": 3, "failed": 1, "skipped": 1, "retried": 0}
    assert failed["id"] == "api/tests/test_a.py::TestB::test_c[x]"
    assert failed["digest"]
    assert passed == {
        "report": "out/junit.xml",
        "id": "api/tests/test_a.py::test_d",
        "classname": "tests.test_a",
        "name": "test_d",
        "outcome": "passed",
        "digest": None,
        "location": None,
    }


def test_works_outside_a_checkout(project, tmp_path):
    (tmp_path / "junit.xml").write_text(REPORT)
    assert project.flakewarden("inspect", "junit.xml", cwd=tmp_path).stdout.splitlines()[:3] == [
        "junit.xml (pytest): 3 cases, 1 failed, 1 skipped, 0 retried",
        "  failed: tests/test_a.py::TestB::test_c[x]",
        "    assert 1 == 2",
    ]


def test_a_missing_or_oversized_report_is_refused_in_one_line(project):
    with (project.root / "huge.xml").open("wb") as huge:
        huge.truncate(2**30)
    for name, cause in [("gone.xml", "no such report"), ("huge.xml", "larger than the limit")]:
        done = project.flakewarden("inspect", name, "--json")
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert done.stderr.startswith(f"flakewarden: {name}: {cause}")


def test_a_name_that_the_output_cannot_hold_is_escaped(project):
    project.write({"junit.xml": REPORT.replace("[x]", "[é]")})
    done = project.flakewarden("inspect", "junit.xml", env={"PYTHONIOENCODING": "ascii"})
    assert "failed: tests/test_a.py::TestB::test_c[\\xe9]" in done.stdout
