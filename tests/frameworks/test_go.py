"""What is particular to Go, with the real tool."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from uuid import uuid4

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import frameworks_in
from flakewarden.bot.runner.frameworks.go.injected.arguments import read_invocation
from flakewarden.bot.runner.frameworks.go.injected.recorder import Recorder
from flakewarden.bot.runner.frameworks.go.relaying import RELAY
from flakewarden.bot.runner.harness.naming import whole_name
from flakewarden.bot.runner.report_files import as_written
from flakewarden.checks.reports import failures_of
from flakewarden.checks.reports.record import Stop, read_record
from flakewarden.checks.signatures import sign
from tests.frameworks.samples.go import MODULE, SAMPLE
from tests.frameworks.test_contract import ran
from tests.jobs import job, leases

SHOP = "example.com/shop"
LEASED = leases(SAMPLE["flaky"], SAMPLE["fails"])


def package(name, body, *imports):
    head = "".join(f'import "{one}"\n' for one in ("testing", *imports))
    return {f"{name}/a_test.go": f"package {name.rpartition('/')[2]}\n{head}{body}\n"}


GOOD = package("good", 'func TestGood(t *testing.T) { t.Log("unseen"); println("unseen") }')
TABLE = package(
    "table",
    r"""
func TestQuiet(t *testing.T) { t.Log("unseen"); fmt.Println("printed") }
func TestTable(t *testing.T) {
	t.Log("seed 4")
	t.Run("f(1) a/b", func(t *testing.T) { t.Parallel(); t.Error("one\ntwo") })
	t.Run("fine", func(t *testing.T) { t.Log("unseen") })
	t.Run("skipped", func(t *testing.T) { t.Skip("not here") })
	t.Log("all started")
}
func TestItself(t *testing.T) { t.Run("a", func(t *testing.T) {}); t.Error("\x1b[31mred\x01") }
func FuzzSeeds(f *testing.F) {
	f.Add(1); f.Add(2)
	f.Fuzz(func(t *testing.T, n int) { if n == 2 { t.Error("two") } })
}
func Example() {
	fmt.Println("a")
	// Output: b
}""",
    "fmt",
)
SUBTEST = f"{SHOP}/table::TestTable/f(1)_a/b"
IN_TABLE = [f"{SHOP}/table::{name}" for name in ("Example", "FuzzSeeds/seed#1", "TestItself")]
NO_TESTS = {"plain/a.go": "package plain\n\nfunc One() int { return 1 }\n"}


@pytest.fixture
def framework():
    return FRAMEWORKS["go"]


def run(door, command, *flags, **env):
    return job(door, "run", *flags, "--", *shlex.split(command), env=env)


@pytest.mark.parametrize(
    ("command", "is_go"),
    [
        ("go test", True),
        ("go -C api test ./...", True),
        ("env CGO_ENABLED=0 /usr/local/go/bin/go test", True),
        ("timeout 600 gotestsum", True),
        ("go run gotest.tools/gotestsum@v1.13.0 -f dots", True),
        ("go tool gotestsum", True),
        ("go build ./test", False),
        ("go run ./ci test", False),
        ("pytest -k go test", False),
    ],
)
def test_only_its_tests_make_a_command_gos(framework, command, is_go):
    assert (framework in frameworks_in(shlex.split(command))) == is_go


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("go test -tags a ./x -race ./y", ([("tags", "a"), ("race", "true")], ["./x", "./y"], [])),
        ("go test . -db url --test.run=A", ([("run", "A")], ["."], ["-db", "url"])),
        ("go test -args -short", ([], [], ["-short"])),
        ("gotestsum -f dots --rerun-fails", ([], ["./..."], [])),
        ("gotestsum --packages './x ./y' -- -p 1", ([("p", "1")], ["./x", "./y"], [])),
        ("go test -c", None),
        ("go test -list . ./...", None),
        ("gotestsum tool slowest", None),
    ],
)
def test_flags_packages_and_the_tests_own_arguments_are_told_apart(command, parts):
    found = read_invocation(shlex.split(command))
    assert (found and (found.flags, found.packages, found.rest)) == parts


@pytest.mark.parametrize("flags", ["./...", "-v ./...", "-C good"])
def test_the_log_reads_as_it_would_without_us(door, flags):
    def steady(log):
        return re.sub(r"\d+\.\d+s|\(cached\)", "", log)

    door.commit(MODULE | GOOD | TABLE | NO_TESTS)
    command = ["go", "test", *flags.split()]
    bare = subprocess.run(
        command, cwd=door.root, env=door.environment(), capture_output=True, text=True
    )
    ours = door.flakewarden("run", "--", *command)
    assert (ours.returncode, steady(ours.stdout)) == (bare.returncode, steady(bare.stdout))


def test_the_users_events_and_coverage_are_still_written(door):
    door.commit(MODULE | GOOD | {"good/a.go": "package good\n\nfunc One() int { return 1 }\n"})
    done = door.flakewarden("run", "--", "go", "test", "-json", "-coverprofile=c.out", "./...")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, events[-1]["Action"]) == (0, "pass")
    assert f"{SHOP}/good/a.go" in (door.root / "c.out").read_text()


def test_a_failure_has_the_name_and_signature_that_gotestsums_file_gave_it(door):
    door.commit(MODULE | TABLE | leases(SUBTEST, *IN_TABLE))
    files = "--junitfile r.xml --jsonfile events.json"
    with_file = run(door, f"gotestsum {files} -- ./...", "--report", "r.xml")
    assert '"Action":"fail"' in (door.root / "events.json").read_text()
    as_it_was = {
        (f"{case.classname}::{case.name}", sign(failure))
        for case in as_written(door.root / "r.xml").cases
        for failure in failures_of(case, retried=False)
    }
    for done in (with_file, run(door, "go test ./...")):
        assert (done.code, done.failed) == (0, [*IN_TABLE, SUBTEST]), done.output
        assert {(one.test, sign(one)) for one in done.upload.failures} < as_it_was
        assert {one.file for one in done.upload.failures} == {"table/a_test.go"}


@pytest.mark.parametrize("behind_script", [False, True])
def test_a_package_keeps_the_short_name_that_gotestsum_gave_it(door, behind_script):
    door.commit(SAMPLE.files | leases("cart::Test_flaky", "cart::Test_fails"))
    flags = "--junitfile r.xml --junitfile-testcase-classname short"
    # By its path, so that we see only the `go test` that it starts.
    script = f"sh -c '{shutil.which('gotestsum')} {flags}'", "--report", "r.xml"
    done = run(door, *script) if behind_script else run(door, f"gotestsum {flags}")
    assert done.failed == ["cart::Test_fails", "cart::Test_flaky"], done.output


def test_a_cached_pass_is_no_run_and_a_script_keeps_its_cache(door):
    reads_path = f'func TestPath(t *testing.T) {{ os.Getenv("PATH"); t.Log(`{uuid4()}`) }}'
    door.commit(MODULE | package("good", reads_path, "os") | NO_TESTS)
    first, again = (run(door, "sh -c 'go vet ./plain && go test ./...'") for _ in range(2))
    assert (first.code, first.upload.passed) == (0, (f"{SHOP}/good::TestPath",)), first.output
    assert (again.code, again.upload.passed, again.upload.listed) == (0, (), first.upload.passed)


def test_each_way_in_which_a_package_dies_has_its_subject(door):
    files = (
        package(
            "inner",
            "func TestWaits(t *testing.T) { t.Parallel() }\n"
            'func TestA(t *testing.T) { t.Run("x", func(t *testing.T) { panic(1) }) }',
        )
        | package(
            "leak",
            "var c = make(chan int)\n"
            "func TestLeaks(t *testing.T) { go func() { <-c; panic(1) }() }\n"
            "func TestBystander(t *testing.T) { close(c); select {} }",
        )
        | package("vet", 'func TestA(t *testing.T) { t.Logf("%d", "a") }')
        | package("main", "func TestMain(m *testing.M) { m.Run(); os.Exit(3) }", "os")
    )
    subjects = [f"{SHOP}/inner::TestA/x"]
    subjects += (f"{SHOP}/{name}::(outside tests)" for name in ("leak", "main", "vet"))
    door.commit(MODULE | files | leases(*subjects))
    done = run(door, "go test ./...")
    assert (done.code, done.failed, len(done.upload.problems)) == (1, subjects, 4), done.output


def test_a_silent_testmain_is_not_forgiven_beside_a_leased_test(door):
    source = """
var open int
func TestMain(m *testing.M) { if code := m.Run(); open == 0 { os.Exit(code) }; os.Exit(1) }
func TestA(t *testing.T) { t.Fail() }
func TestB(t *testing.T) { open = len(os.Getenv("LEAK")) }"""
    door.commit(MODULE | package("main", source, "os") | leases(f"{SHOP}/main::TestA"))
    assert run(door, "go test ./...").code == 0
    done = run(door, "go test ./...", LEAK="1")
    assert (done.code, "with a TestMain fails" in done.said) == (1, True), done.output


@pytest.mark.parametrize(
    ("command", "env"),
    [("go test ./...", {"GOFLAGS": "-failfast"}), ("gotestsum --max-fails 1", {})],
)
def test_an_early_stop_leaves_the_run_incomplete(door, command, env):
    door.commit(SAMPLE.files | LEASED)
    done = run(door, command, **env)
    assert (done.code != 0, done.failed) == (True, [SAMPLE["flaky"]]), done.output
    assert "incomplete: " in done.said


def test_with_count_a_test_that_failed_once_has_failed_and_its_lease_holds(door):
    door.commit(SAMPLE.files | LEASED)
    done = run(door, "go test -count=2 ./...")
    assert (done.code, done.failed) == (0, [SAMPLE["fails"], SAMPLE["flaky"]]), done.output
    assert done.upload.ambiguous == ()


def test_a_stopped_command_leaves_the_running_test_for_the_reader_to_judge(door, tmp_path):
    waits = 'func TestWaits(t *testing.T) { println("waiting"); time.Sleep(time.Hour) }'
    door.commit(MODULE | package("slow", waits, "time"))
    with subprocess.Popen(
        [*RELAY, tmp_path, "go", "test", "-v", "./..."],
        cwd=door.root,
        env=door.environment(),
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as relay:
        assert b"waiting\n" in relay.stdout
        os.killpg(relay.pid, signal.SIGTERM)
    [record] = (file.read_bytes() for file in tmp_path.glob("*.jsonl"))
    assert relay.returncode == 128 + signal.SIGTERM
    assert read_record(record, Stop(0)).cases == []
    assert [case.name for case in read_record(record, Stop(float("inf"))).cases] == ["TestWaits"]


def test_the_harness_runs_a_subtest_alone_by_a_part_of_its_name(door):
    with door.harness(MODULE | GOOD | TABLE, "TestTable/f(1)") as once:
        assert whole_name("TestTable/f(1)", once().reported) == SUBTEST
        seen = once(test=SUBTEST)
        assert (seen.outcome, list(seen.reported)) == ("failed", [SUBTEST])
        assert "--- FAIL: TestTable/f(1)_a/b" in seen.evidence.output
        assert once(test=f"{SHOP}/table::TestTable/fine").outcome == "passed"
        assert once(test=f"{SHOP}/table::TestTable/none").outcome == "absent"


def test_the_harness_runs_a_test_last_or_after_one_of_another_package(door):
    writes = 'os.WriteFile(os.Getenv("OUTSIDE")+"/ran", []byte("tax "), 0o600)'
    marks = f"func TestMarks(t *testing.T) {{ {writes} }}"
    with door.harness(SAMPLE.files | package("tax", marks, "os"), SAMPLE["first"]) as once:
        once(scope="last")
        assert ran(door) == ["second", "third", "flaky", "fails", "last", "first"]
        once(after=(f"{SHOP}/tax::TestMarks",))
        assert ran(door) == ["tax", "first"]


@pytest.mark.parametrize(
    "command",
    [
        "GOFLAGS=-short go test -tags slow -coverprofile c.out ./... -db x",
        "gotestsum --rerun-fails --packages ./... -- -short -tags=slow -args -db=x",
        "true && go test -count=1 -short -tags slow ./... -db=x",
    ],
)
def test_the_harness_honours_the_flags_of_the_policys_command(door, command):
    source = """//go:build slow

package shop

import ("flag"; "testing")

var db, runs = flag.String("db", "", ""), 0

func TestOther(t *testing.T) {}
func TestFlags(t *testing.T) { runs++; if !testing.Short() || *db != "x" || runs > 1 { t.Fail() } }
"""
    test = f"{SHOP}::TestFlags"
    with door.harness(MODULE | {"a_test.go": source}, test, suite={"command": command}) as once:
        assert (once().reported, once(twice=True).outcome) == ({test: "passed"}, "failed")


def test_the_harness_finds_a_test_in_any_module_of_a_workspace(door):
    files = MODULE | GOOD | package("tools/good", "func TestGood(t *testing.T) { t.Fail() }")
    files |= {
        "go.work": "go 1.18\nuse (\n.\n./tools\n)\n",
        "tools/go.mod": "module example.org/t\n",
    }
    seen = door.run(files, "example.org/t/good::TestGood", suite={"command": "go test ./..."})
    assert (seen.outcome, seen.file) == ("failed", "tools/good/a_test.go")


def test_a_fresh_home_keeps_the_caches_and_no_command_replays_a_result(framework, door):
    env = {"PATH": door.environment()["PATH"], "GOFLAGS": "-short"}
    asked = subprocess.check_output(["go", "env", "GOCACHE"], env=os.environ | {"GOCACHE": ""})
    framework.toolchain.pin(env, door.root, "sh report.sh {junit}")
    assert (env["GOCACHE"], env["GOFLAGS"]) == (asked.decode().strip(), "-count=1 -short")
    assert {"GOENV", "GOMODCACHE"} < env.keys()


MEASURED = package(
    "measured",
    r"""
func TestLeased(t *testing.T) { t.Error("as ever") }
func FuzzAny(f *testing.F) { f.Fuzz(func(t *testing.T, n int) {}) }
func BenchmarkFirst(b *testing.B) { b.Log("fine") }
func BenchmarkSkipped(b *testing.B) { b.Skip() }
func BenchmarkTable(b *testing.B) {
	b.Run("size-1", func(b *testing.B) {})
	b.Run("size-2", func(b *testing.B) { if os.Getenv("MODE") == "early" { b.Fatal("no") } })
}
func BenchmarkLast(b *testing.B) {
	if os.Getenv("MODE") == "late" && b.N > 1 { b.Fatal("no") }
	if os.Getenv("MODE") == "crash" { panic("no") }
}""",
    "os",
)
BENCHMARKS = "go test ./measured -run ^$ -bench . -benchtime 2x"


@pytest.mark.parametrize("flag", ["-bench", "-fuzz"])
def test_no_lease_covers_what_a_failing_test_keeps_from_running(door, flag):
    door.commit(MODULE | MEASURED | leases(f"{SHOP}/measured::TestLeased"))
    done = run(door, f"go test ./measured {flag} .")
    assert (done.code, done.failed) == (1, [f"{SHOP}/measured::TestLeased"])
    assert f"give {flag} a command of its own" in done.said


def test_a_benchmark_passes_and_fails_as_a_test_does(door):
    names = "First", "Last", "Skipped", "Table", "Table/size-1", "Table/size-2"
    first, last, skipped, *table = (f"{SHOP}/measured::Benchmark{name}" for name in names)
    door.commit(MODULE | MEASURED | leases(last, table[2]))
    done = run(door, BENCHMARKS)
    upload = done.upload
    assert (done.code, upload.passed, upload.skipped) == (0, (first, last, *table), (skipped,))
    for mode, failing, code in (("early", table[2], 0), ("late", last, 0), ("crash", last, 1)):
        done = run(door, BENCHMARKS, MODE=mode)
        assert (done.code, done.failed) == (code, [failing]), done.output
        assert {first, table[1]} <= {*done.upload.passed}
    with door.harness({}, table[2]) as once:
        assert (once(env={"MODE": "early"}).outcome, once().outcome) == ("failed", "passed")


def test_a_race_outside_the_tests_is_the_packages_failure_though_a_test_failed_too():
    """These are the events of `-race`, for which Go would first build its library again."""
    rows = []
    recorder = Recorder(rows.append, str)
    for event in (
        {"Action": "output", "Output": "WARNING: DATA RACE\n"},
        {"Action": "run", "Test": "TestA"},
        {"Action": "fail", "Test": "TestA"},
        {"Action": "output", "Output": "FAIL\n"},
        {"Action": "fail"},
    ):
        recorder.add(event | {"Package": SHOP})
    assert [row["name"] for row in rows if row.get("outcome") == "failed"] == ["TestA", "TestMain"]
