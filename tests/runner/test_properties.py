"""`run` and `replay`, with real Hypothesis and real fast-check."""

import json
import sys
from dataclasses import replace
from datetime import date

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.replay import ReplayRequest, replay
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.intake.uploads import read_upload
from flakewarden.checks.properties.gate import property_lease_problems
from flakewarden.checks.properties.replay import judge_replay
from flakewarden.checks.runs.upload import MAX_INPUT_CHARS
from tests.door import Door
from tests.jobs import UPLOAD, job, leases
from tests.property_samples import HYPOTHESIS, JEST, POLICY, VITEST

NO_TABLE = dict.fromkeys(POLICY, "# no [properties] yet\n")
both = pytest.mark.parametrize("sample", [HYPOTHESIS, JEST], ids=lambda one: one.framework)


@pytest.fixture
def door(tmp_path, request):
    door = Door(tmp_path)
    door.settings["PYTHONPYCACHEPREFIX"] = str(tmp_path.parent / "bytecode")
    door.settings["PYTHONDONTWRITEBYTECODE"] = ""
    if getattr(request.node, "callspec", None) and (
        request.node.callspec.params.get("sample") in (JEST, VITEST)
    ):
        installed = request.getfixturevalue("node_modules")
        (tmp_path / "node_modules").symlink_to(installed)
        door.settings["PATH"] = f"{installed / '.bin'}:{door.environment()['PATH']}"
    return door


@pytest.fixture
def replayed(door, monkeypatch):
    def replayed(test, seed, **conditions):
        for name, value in door.settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("PATH", door.environment()["PATH"])
        commit, asked = door.git("rev-parse", "HEAD"), Conditions(**conditions)
        request = ReplayRequest(
            test=test, commit=commit, seed=seed, policy=Policy(), conditions=asked
        )
        return replay(request, Checkout(door.root), Progress())

    return replayed


def run(door, sample, **env):
    return job(door, "run", "--", *sample.command, env=env)


@pytest.mark.parametrize("sample", [HYPOTHESIS, VITEST], ids=lambda one: one.framework)
def test_a_failure_in_ci_replays_as_stable_and_its_fix_passes(door, sample):
    door.commit(sample.files("broken"))
    failed = run(door, sample, CI="true")  # where Hypothesis derives a seed from the test
    (seen,) = read_upload(UPLOAD.dump_json(failed.upload)).properties
    assert (failed.code, seen.test, seen.framework) == (1, sample.test, sample.framework)
    assert seen.counterexample.shrunk == sample.shrunk
    assert f"--seed {seen.seed}" in failed.said

    done = door.flakewarden("replay", "--test", sample.test, "--seed", seen.seed, "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["verdict"], answer["spread"]) == (1, "stable", "general")
    assert answer["digests"] == [seen.counterexample.digest] * 2
    assert (answer["first"], answer["examples"]) == (seen.counterexample.first, seen.examples)
    assert answer["counterexample"].endswith(f"/seed-{seen.seed}.json")
    stored = json.loads((door.root / answer["counterexample"]).read_text())
    assert (stored["shrunk"], stored["version"]) == (sample.shrunk, seen.version)

    door.commit(sample.code("right"))
    fixed = run(door, sample, FLAKEWARDEN_SEED=seen.seed)
    assert fixed.code == 0
    assert fixed.upload.properties == (replace(seen, examples=80, counterexample=None),)


@both
def test_a_pass_on_a_warm_cache_fails_cold_and_shrinks_to_nothing(door, sample):
    door.commit(sample.files("cold") | {".cache": "", "tests/corpus/seeds.txt": ""} | NO_TABLE)
    warm = run(door, sample)
    assert (warm.code, warm.upload.properties) == (0, ())
    done = door.flakewarden("replay", "--test", sample.test, "--seed", "7")
    assert done.returncode == 1
    assert done.stdout.startswith(f"Shrunk input:\n    {sample.shrunk.replace('100', '')}\n")
    assert "stable: both" in done.stdout
    assert "look at the fixture first" in done.stdout


@both
def test_unequal_digests_are_no_stable_hole(door, replayed, sample):
    door.commit(sample.files("unsteady") | {"tests/corpus/seeds.txt": ""})
    seen = replayed(sample.test, "7")
    shrunk = [one.counterexample.shrunk for one in seen.runs]
    assert shrunk == [sample.shrunk, sample.shrunk.replace("100", "200")]
    assert judge_replay(seen).verdict == "unstable"


@both
def test_a_failure_on_one_seed_earns_a_lease(door, replayed, sample):
    door.commit(sample.files("rare"))
    seen = replayed(sample.test, sample.rare_seed)
    finding = judge_replay(seen)
    assert (finding.verdict, finding.spread, finding.fixture_hint) == ("stable", "one-seed", False)
    assert [(one.seed, one.examples) for one in seen.others] == [("2", 80), ("4", 80)]
    lease = Lease(test_id=sample.test, reason=f"#4 {finding.path}", expires_on=date(2027, 1, 1))
    assert property_lease_problems(lease, [seen]) == ()


@both
def test_a_filter_that_leaves_no_example_fails_even_under_a_lease(door, sample):
    door.commit(sample.files(leaving="none-filtered") | leases(sample.test))
    done = run(door, sample)
    assert (done.code, done.upload.properties[0].examples) == (1, 0)
    assert f"the property {sample.test} executed no example" in done.said


@pytest.mark.parametrize("sample", [JEST], ids=["fast-check"])
def test_what_each_fast_check_property_records(door, sample):
    tests = """
        const fc = require('fast-check');
        const holds = fc.property(fc.nat(), () => true);
        const big = fc.asyncProperty(fc.record({ n: fc.nat() }), fc.string(), async (r) => r.n < 5);
        test('none', () => fc.assert(holds, { numRuns: 0 }));
        test('two', () => { fc.assert(holds, { numRuns: 3 }); fc.assert(holds, { numRuns: 4 }); });
        test('assumed', () => { fc.check(fc.property(fc.nat(), () => fc.pre(false))); });
        test('async', () => fc.assert(big, { seed: -9 }));
        test('expected', () => expect(fc.assert(big)).rejects.toThrow());
        test('plain', () => {});
    """
    door.commit(sample.files() | {sample.file: tests})
    upload = run(door, sample).upload
    seen = {one.test.split(" > ")[1]: one for one in upload.properties}
    assert seen.keys() == {"none", "two", "assumed", "async", "expected"}
    assert [seen[name].examples for name in ("none", "two", "assumed")] == [0, 7, 0]
    assert (seen["async"].seed, seen["async"].counterexample.shrunk[-9:]) == ("-9", '"n":5}\n""')
    assert seen["expected"].counterexample is None
    assert upload.skipped == (f"{sample.file} > assumed", f"{sample.file} > none")


@pytest.mark.parametrize("sample", [JEST], ids=["fast-check"])
def test_a_fast_check_that_is_laid_out_otherwise_is_named(door, sample):
    files = {
        "next/fast-check/package.json": '{"name": "fast-check", "version": "99.0.0"}',
        "next/fast-check/lib/fast-check.js": "exports.assert = () => {};",
        sample.file: "test('a', () => require('../../next/fast-check/lib/fast-check').assert());",
    }
    door.commit(sample.files() | files)
    done = run(door, sample)
    assert done.code == 0
    assert "the properties of fast-check 99.0.0 cannot be recorded" in done.said


def test_what_each_hypothesis_property_records_under_xdist(door):
    tests = """
        import os, pytest
        from hypothesis import Phase, example, given, seed, settings, stateful, strategies as st

        quick = settings(max_examples=20, deadline=None, phases=["explicit", "generate", "shrink"])

        class TestGroup:
            @seed(5)
            @quick
            @given(text=st.just("a  # b,"), data=st.data())
            def test_drawn(self, tmp_path_factory, text, data):
                assert data.draw(st.integers(0)) < 1

        @quick
        @example(os.environ["API_TOKEN"] + "x" * 9000)
        @given(st.text())
        def test_explicit(text):
            assert len(text) < 99

        @settings(phases=[Phase.shrink])
        @given(st.integers())
        def test_none(n): ...

        @given(st.integers())
        def test_skipped(n):
            pytest.skip()

        class Machine(stateful.RuleBasedStateMachine):
            @stateful.rule()
            def step(self):
                assert False

        TestMachine = Machine.TestCase
        TestMachine.settings = quick

        def test_plain(): ...
    """
    door.commit(HYPOTHESIS.files() | {HYPOTHESIS.file: tests})
    sample = replace(HYPOTHESIS, command=(*HYPOTHESIS.command, "-p", "xdist", "-n1"))
    upload = run(door, sample, API_TOKEN="hunter2-hunter2").upload
    seen = {one.test.rpartition("::")[2]: one for one in upload.properties}
    assert seen.keys() == {"test_drawn", "test_explicit", "test_none", "runTest"}
    drawn, explicit = seen["test_drawn"], seen["test_explicit"].counterexample
    assert (drawn.seed, drawn.counterexample.shrunk) == ("5", "text='a  # b,'\nDraw 1: 1")
    assert "hunter2" not in repr(upload.properties)
    assert len(explicit.shrunk) <= MAX_INPUT_CHARS < explicit.shrunk_size
    assert seen["test_none"].examples == 0
    assert "state.step()" in seen["runTest"].counterexample.shrunk


TOOL = """
    import json, os, sys

    record = json.load(open("record.json")) | {"seed": int(os.environ.get("FLAKEWARDEN_SEED", 1))}
    json.dump(record, open(os.environ["FLAKEWARDEN_PROPERTIES"] + "/a.json", "w"))
    fault = "<failure/>" * ("shrunk" in record)
    report = f'<testsuite><testcase classname="C" name="holds">{fault}</testcase></testsuite>'
    open(sys.argv[1], "w").write(report)
    sys.exit(bool(fault))
"""
COMMAND = f"{sys.executable} -S tool.py {{junit}}"


def tool(**fields):
    record = {"test": "holds", "framework": "quick", "version": "2", "examples": 9} | fields
    return POLICY | {"tool.py": TOOL, "record.json": json.dumps(record)}


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [({}, "passed"), ({"examples": 0}, "vacuous"), ({"first": "123", "shrunk": "1"}, "stable")],
)
def test_any_tool_takes_part_with_a_counterexample_file(door, replayed, fields, verdict):
    door.commit(tool(**fields))
    done = job(door, "run", "--report", "out.xml", "--", *COMMAND.format(junit="out.xml").split())
    assert (done.code, done.upload.properties[0].test) == (verdict != "passed", "C::holds")
    seen = replayed("holds", "7", command=COMMAND)
    finding = judge_replay(seen)
    assert (seen.test, finding.verdict, finding.halved) == ("C::holds", verdict, "first" in fields)


@pytest.mark.parametrize(
    ("files", "seed", "cause"),
    [
        (tool(test="other"), "1", "which names none of the reported tests"),
        (tool() | {"tool.py": TOOL.replace("/a.json", "/a")}, "1", "without checking a property"),
        (tool(), "1.5", "a seed is a whole number"),
    ],
)
def test_a_replay_that_cannot_be_judged_says_why(door, files, seed, cause):
    door.commit(files)
    done = door.flakewarden("replay", "--test", "C::holds", "--seed", seed, "--command", COMMAND)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
