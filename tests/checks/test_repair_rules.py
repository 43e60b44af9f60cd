"""What a repair may touch, which tests it breaks, and what is said of it."""

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.trailers import Claim, Claims, read_claims
from flakewarden.checks.repairs.limits import MOST_BYTES, bears_on, not_a_file, out_of_bounds
from flakewarden.checks.repairs.litter import meant
from flakewarden.checks.repairs.regressions import broken
from flakewarden.checks.repairs.wording import commit_message

POLICY = Policy(
    properties={"paths": ["tests/properties"]},
    shims=[{"path": "tests/force.py", "sha256": "0" * 64, "tests": []}],
)
OUTCOMES = {"P": "passed", "F": "failed", "S": "skipped"}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"tests/conftest.py": b"", "ci/helpers.py": "é".encode()}, None),
        ({".github/flakewarden.toml": b""}, "the gate's files"),
        ({"CI/Flake_Leases.json": b""}, "the gate's files"),
        ({"ci": b""}, "the gate's files"),
        ({"tests/force.py": b""}, "the gate's files"),
        ({"ci/flake_attempts/a.json": b""}, "attempts"),
        ({".github/workflows/ci.yml": b""}, "a workflow"),
        ({"tools/setup/action.yml": b""}, "a workflow"),
        ({"docs/CODEOWNERS": b""}, "code owners"),
        ({"tests/properties/test_a.py": b""}, "sealed"),
        ({"a/.GIT/config": b""}, "git's own"),
        ({".gitattributes": b""}, "git's own"),
        *(({path: b""}, "no plain path") for path in ("../a.py", "/a.py", "a//b.py", "a\nb", "")),
        ({"a.py": None}, "deletes"),
        ({"a.py": b"\xe9"}, "UTF-8"),
        ({"a.py": b"\0"}, "UTF-8"),
        ({f"{n}.py": b"" for n in range(21)}, "21 files"),
        ({"a.py": b"#" * MOST_BYTES, "b.py": b"#"}, "1 MiB"),
    ],
)
def test_what_a_repair_may_touch(files, said):
    reason = out_of_bounds(files, POLICY)
    assert said in reason if said else reason is None


def test_only_plain_files_can_be_written():
    modes = {"run.sh": "100755", "link": "120000", "module": "160000", "folder/a.py": "100644"}
    paths = [*modes, "new.py", "folder/b.py", "folder", "link/a.py", "module/a.py", "run.sh/a"]
    allowed = [path for path in paths if not not_a_file(path, modes)]
    assert allowed == ["run.sh", "folder/a.py", "new.py", "folder/b.py"]


@pytest.mark.parametrize(
    ("path", "directory", "bears"),
    [
        ("api/tests/test_a.py", ".", True),
        ("api/tests/test_a.py", "api", True),
        ("api/tests/test_a.py", "web", False),
        ("conftest.py", "web", True),
        ("api/store.py", "web", True),
    ],
)
def test_which_suites_a_change_bears_on(path, directory, bears):
    assert bears_on([path], directory) == bears


# A letter for each run that is asked for. In a run with `-`, the report lacks the test.
@pytest.mark.parametrize(
    ("without", "patched", "verdict"),
    [
        ("P", "P", None),
        ("F", "F", None),
        ("F", "P", None),
        ("S", "-", None),
        ("-", "P", None),
        ("PPP", "FFF", "failed"),
        ("PPP", "SSS", "skipped"),
        ("PPP", "---", "absent"),
        ("FFF", "SSS", "skipped"),
        ("---", "FFF", "failed"),
        ("PPP", "FPF", "failed"),  # the patch made it flaky
        ("PFP", "FFF", "failed"),
        ("PPP", "FPP", None),
        ("PF", "FP", None),
        ("PFF", "FFF", None),  # as when the network has gone
        ("P-", "--", None),  # a name with a new id in each run
        ("--", "F-", None),
    ],
)
def test_which_tests_a_patch_breaks(without, patched, verdict):
    def side(letters):
        return lambda n: {"a.py::t": OUTCOMES[letters[n]]} if letters[n] in OUTCOMES else {}

    assert broken(side(without), side(patched)).get("a.py::t") == verdict


def test_an_agents_litter_is_left_out():
    kept = ["README.md", "tests/helper.py", "pytest.ini", "tests/rates.json", ".github/a.yml"]
    litter = ["NOTES.md", "out.log", ".gitignore", ".pytest_cache/a.py", "node_modules/a/b.js"]
    litter += ["env/pyvenv.cfg", "env/bin/activate_this.py", "build/lib/shop.py"]
    kept += ["src/build/new.py"]
    added = {"tests/helper.py": "open('rates.json')", "NOTES.md": "see out.log"}
    assert (
        meant(
            kept + litter,
            ["README.md", "src/build/old.py"],
            lambda path: added.get(path, ""),
            POLICY,
        )
        == kept
    )


def test_a_commits_message_has_the_cause_and_the_claim_whatever_the_name():
    test = "a.test.js > one\nFlake-move: a => b"
    culprit = Culprit(kind="global", name="rates", file="a.js", line=3, test="a.test.js > two")
    found = Diagnosis(test=test, commit="c", mechanism="order-dependence", culprits=[culprit])
    message = commit_message("Restore rates", found, ["a.js"])
    assert "The global rates is changed at a.js:3." in " ".join(message.split())
    claims = read_claims(message)
    assert claims.fixes == (Claim(test, ("a.js",), None, "order-dependence"),)
    assert not claims.moves + claims.problems


def test_a_commits_message_names_each_test_briefly():
    test, setter = (f"shop/tests/test_cart.py::TestCart::test_{name}" for name in ("sum", "add"))
    shown = f"It failed 8 of 8 runs alone, and 0 of 8 after {setter} (probability by chance: 0.01)."
    found = Diagnosis(test=test, commit="c", leans_on=[setter], evidence=[shown])
    body = commit_message("Fill the cart", found, ["a.py"]).split("\n\n")[1]
    assert body == "test_sum failed 8 of 8 runs alone, and 0 of 8 after test_add."


@pytest.mark.parametrize("subject", ["Flake-move: a => b", "```"])
def test_an_agents_subject_can_neither_add_a_trailer_nor_hide_one(subject):
    found = Diagnosis(test="a.py::t", commit="c", mechanism="clock")
    claims = read_claims(commit_message(subject, found, ["a.py"]))
    assert claims == Claims((Claim("a.py::t", ("a.py",), None, "clock"),))
