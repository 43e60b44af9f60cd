import json
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from pydantic import TypeAdapter

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.approvals import Approval, People
from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.gate.policy import read_policy
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.properties.gate import (
    added_properties,
    addition_problems,
    property_lease_problems,
    vacuous_problems,
)
from flakewarden.checks.properties.inputs import counterexample, is_halved, is_nothing
from flakewarden.checks.properties.records import merge, property_faults, read_record
from flakewarden.checks.properties.replay import Replay, SeedRun, counterexample_path, judge_replay
from flakewarden.checks.properties.seal import SEAL_PATH, compare_seal, seal_problems, write_seal
from flakewarden.checks.properties.sealed import is_sealed, judge_drift
from flakewarden.checks.properties.seeds import read_seed_list
from flakewarden.checks.runs.upload import PropertyRun
from tests.property_samples import CORPUS, sealed

TABLE = Properties()
TEST = "tests/properties/test_a.py::test_a"
LARGE = "tests/corpus/large.json"


def codes(reasons):
    return [reason.code for reason in reasons]


def test_the_table_turns_the_checks_on_and_takes_paths_as_people_type_them():
    assert read_policy(b"").properties is None
    assert read_policy(b"[properties]").properties == TABLE
    table = read_policy(b"[properties]\ncorpus = './data/'\npaths = ['a\\b']").properties
    assert (table.corpus, table.paths, table.seed_list) == ("data", ("a/b",), "data/seeds.txt")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("corpos = 'a'", "the nearest is 'corpus'"),
        ("corpus = '../a'", "below the repository's root"),
        ("corpus = 'a/*'", "no pattern"),
        ("sealed = ['.']", "below the repository's root"),
        ("seeds = [1, 2]", "text in double quotes"),
    ],
)
def test_a_wrong_key_of_the_table_is_named(line, cause):
    with pytest.raises(BadInput, match=f"line 2: .*{cause}"):
        read_policy(f"[properties]\n{line}".encode())


def test_what_is_sealed():
    table = Properties(paths=("src/**/*.prop.ts", "app/[id]"), sealed=("gen.py",))
    inside = [LARGE, SEAL_PATH, "gen.py", "src/a.prop.ts", "src/b/c/a.prop.ts", "app/[id]/a.ts"]
    outside = ["tests/corpus2/a", "src/a.ts", "gen.pyi", "tests/test_a.py", "ci/flake_leases.json"]
    assert [path for path in inside + outside if is_sealed(table, path)] == inside


def relink(project, path):
    (project.root / path).rename(project.root / "elsewhere")
    (project.root / path).symlink_to(project.root / "elsewhere")


def drift(project, start, *approvals, bot=False):
    people = People(approvals=approvals, involved=frozenset({"author"}))
    head = project.git("rev-parse", "HEAD")
    git = Checkout(project.root)
    return judge_drift(git, TABLE, start, head, people, author_is_bot=bot, allow_own=False)


def approval(login, head):
    return Approval(login=login, role="write", head=head, at=datetime(2027, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.write({LARGE: "[]", "code.py": "2"}),
        lambda project: project.write({LARGE: None, "code.py": "2"}),
        lambda project: project.git("mv", LARGE, "large.json"),
        lambda project: project.git("mv", "code.py", "tests/corpus"),
        lambda project: [(project.root / path).chmod(0o755) for path in (LARGE, "code.py")],
        lambda project: relink(project, LARGE),
        lambda project: relink(project, "tests"),
    ],
    ids=["edit", "delete", "move-out", "move-in", "mode", "symlink", "symlink-above"],
)
def test_no_approval_lets_sealed_paths_change_with_others(project, change):
    start = project.commit(CORPUS | {"code.py": "1"})
    change(project)
    approved = approval("second", project.commit())
    assert codes(drift(project, start, approved).problems) == ["sealed-mixed"]


def test_drift_alone_needs_a_person_and_a_second_one_after_its_last_change(project):
    start = project.commit(CORPUS)
    assert drift(project, start).problems == ()
    early = project.commit({LARGE: "[4]"})
    head = project.commit({LARGE: "[5]"})
    reworded = project.commit()
    (waiting,) = drift(project, start, approval("author", head), approval("b", early)).problems
    assert waiting.code == "drift-unapproved"
    assert codes(waiting.details["refused"]) == ["approval-by-self", "approval-stale"]
    granted = drift(project, start, approval("second", head))
    assert (granted.problems, granted.consent.by, granted.paths) == ((), "second", (LARGE,))
    by_bot = drift(project, start, approval("second", reworded), bot=True)
    assert codes(by_bot.problems) == ["drift-by-bot"]


def test_the_seal_covers_names_and_contents_and_costs_one_blob(project):
    read = []

    class Counting(Checkout):
        def blob(self, blob_id):
            read.append(blob_id)
            return super().blob(blob_id)

    git = Counting(project.root)
    assert seal_problems(git, project.commit(sealed(CORPUS)), TABLE) == ()
    assert len(read) == 1
    project.git("mv", "tests/corpus/seeds.txt", "tests/corpus/more.txt")
    (problem,) = seal_problems(git, project.commit({LARGE: "[1, 2, 4]\n"}), TABLE)
    assert [problem.details[kind] for kind in ("changed", "added", "removed")] == [
        (LARGE,),
        ("tests/corpus/more.txt",),
        ("tests/corpus/seeds.txt",),
    ]


def test_a_missing_or_edited_seal_holds_nothing():
    assert compare_seal(None, {}) == ()
    assert codes(compare_seal(None, {"a": "1"})) == ["seal-missing"]
    seal = write_seal({"a": "1"})
    assert compare_seal(b"\xef\xbb\xbf" + seal.replace(b"\n", b"\r\n"), {"a": "1"}) == ()
    for broken in (b"", b"\xff", seal.replace(b'"1"', b'"2"')):
        assert codes(compare_seal(broken, {"a": "2"})) == ["seal-unreadable"]


def test_the_seed_list():
    assert read_seed_list("s", b"\xef\xbb\xbf07 # first\r\n\r\n-3\r\n7") == ("7", "-3")
    with pytest.raises(BadInput, match="s, line 2: a seed is a whole number"):
        read_seed_list("s", b"1\nx")
    with pytest.raises(BadInput, match="line 101: the list may hold 100"):
        read_seed_list("s", "\n".join(map(str, range(200))).encode())


@pytest.mark.parametrize(
    ("first", "shrunk", "nothing", "halved"),
    [
        ("long_name=[1,20]", "long_name=[1]", False, True),
        ("xs=[1,2]", "xs=[1]", False, False),
        ("xs=[]\ntext=''", "xs=[]\ntext=''", True, False),
        ("[5,6]\n123", "[]\n0", True, True),
        ("xs=[7]", "xs=[0]", False, False),
        ("xs=[]\nDraw 1: 5", "xs=[]\nDraw 1: 1", False, False),
    ],
)
def test_what_a_shrink_achieved(first, shrunk, nothing, halved):
    found = counterexample(first, shrunk)
    assert (is_nothing(found), is_halved(found)) == (nothing, halved)


def test_an_address_is_no_part_of_an_inputs_digest():
    inputs = ("<A at 0x7f01>", "<A at 0x7f99>", "'0x7f01'", "'0x7f99'")
    assert len({counterexample("", text).digest for text in inputs}) == 3


def ran(result, seed="7"):
    if result in ("pass", "none", "crash", "gave-up"):
        examples = 80 * (result in ("pass", "crash"))
        failed = result in ("crash", "gave-up")
        return SeedRun(seed=seed, failed=failed, examples=examples, signature="abc" * failed)
    return SeedRun(seed=seed, failed=True, examples=3, counterexample=counterexample("[9]", result))


def replayed(runs, others="", seed="7", **fields):
    return Replay(
        **{"test": TEST, "commit": "c" * 40, "seed": seed, **fields},
        runs=tuple(ran(result, seed) for result in runs.split()),
        others=tuple(ran(result, str(at)) for at, result in enumerate(others.split())),
    )


@pytest.mark.parametrize(
    ("runs", "others", "verdict", "spread"),
    [
        ("pass pass", "", "passed", None),
        ("[1] [1]", "pass [2]", "stable", "general"),
        ("[1] [1]", "pass pass", "stable", "one-seed"),
        ("[1] [1]", "", "stable", None),
        ("[1] [1]", "none gave-up", "stable", None),
        ("crash crash", "crash", "stable", "general"),
        ("[1] [2]", "pass", "unstable", "one-seed"),
        ("pass [1]", "[1]", "unstable", "general"),
        ("pass none", "", "unstable", None),
        ("none none", "", "vacuous", None),
        ("gave-up gave-up", "", "vacuous", None),
    ],
)
def test_the_verdict_of_a_replay_survives_the_wire(runs, others, verdict, spread):
    model = TypeAdapter(Replay)
    replay = model.validate_json(model.dump_json(replayed(runs, others)), strict=True)
    finding = judge_replay(replay)
    assert (finding.verdict, finding.spread) == (verdict, spread)
    assert finding.disagreed == (verdict == "unstable" or spread == "one-seed")


def test_a_replay_that_was_cut_short_approves_nothing():
    assert judge_replay(replayed("pass")) is None
    assert judge_replay(replayed("[1] [1]", "pass", ended="cancelled")).spread is None


def test_each_property_has_a_folder_of_its_own_inside_ours():
    tests = ["a.py::test_a[1]", "a.py::test_a[../..]", "b.py::test_a", "a.js > ../..", "a.js > é"]
    paths = {counterexample_path(test, "-1") for test in tests}
    assert len(paths) == len(tests)
    assert all(path.count("/") == 3 and ".." not in path for path in paths)


@pytest.mark.parametrize(
    ("replays", "named", "problem"),
    [
        ([replayed("[1] [1]", "pass")], True, None),
        ([replayed("[1] [1]", "pass")], False, "unnamed"),
        ([], True, "unreplayed"),
        ([replayed("pass pass")], True, "unreplayed"),
        ([replayed("[1] [1]", "pass", test=f"{TEST}_too")], True, "unreplayed"),
        ([replayed("[1] [1]", "[1]")], True, "general"),
        ([replayed("[1] [1]", "pass"), replayed("[1] [1]", "pass", seed="8")], True, "general"),
        ([replayed("[1] [1]")], True, "seeds-untried"),
    ],
)
def test_a_lease_is_for_one_seed_and_names_its_counterexample(replays, named, problem):
    reason = f"#4, see {counterexample_path(TEST, '7' if named else '77')}."
    lease = Lease(test_id=TEST, reason=reason, expires_on=date(2027, 1, 1))
    expected = [f"property-lease-{problem}"] if problem else []
    assert codes(property_lease_problems(lease, replays)) == expected


def test_no_property_is_added_while_another_is_red():
    new, stray = f"{TEST}_new", "src/a.test.ts > holds"
    after = [f"{TEST}[1]", f"{TEST}[2]", f"{new}[1]", stray, "tests/test_b.py::test_b"]
    assert added_properties(TABLE, [f"{TEST}[1]"], after, {stray}) == (stray, new)
    assert addition_problems([new], []) == addition_problems([new], [f"{new}[1]"]) == ()
    (problem,) = addition_problems([new], [f"{TEST}[2]"])
    assert problem.details == {"added": (new,), "red": (TEST,)}


def test_one_vacuous_property_makes_its_test_vacuous():
    run = PropertyRun(test=TEST, framework="f", version="1", examples=80)
    assert vacuous_problems([merge([run, run])]) == ()
    merged = merge([run, replace(run, examples=0)])
    assert codes(vacuous_problems([merged])) == ["property-vacuous"]


@pytest.mark.parametrize(
    "fields", [{"seed": "../x"}, {"examples": -1}, {"version": "1" * 101}, {"shrunk": 5}]
)
def test_a_wrong_field_of_a_counterexample_file_is_named(fields):
    record = {"test": "t", "framework": "f", "version": "1", "examples": 1} | fields
    with pytest.raises(BadInput, match=f"a.json cannot be read: {next(iter(fields))}: "):
        read_record("a.json", json.dumps(record).encode())


@pytest.mark.parametrize(
    "fields",
    [
        {"seed": "../x"},
        {"examples": -1},
        {"framework": "\0"},
        {"counterexample": counterexample("x" * 8001, "")},
    ],
)
def test_an_upload_cannot_carry_what_run_would_not_write(fields):
    run = PropertyRun(test=TEST, framework="f", version="1", examples=80, seed="-5")
    assert not list(property_faults([run]))
    assert list(property_faults([replace(run, **fields)]))
