"""cargo-nextest, beyond the contract."""

import shlex
import tomllib
from pathlib import Path

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import Project
from flakewarden.bot.runner.frameworks.nextest.arguments import RUNNING, Arguments
from flakewarden.bot.runner.frameworks.nextest.config import Config, write_table
from flakewarden.checks.errors import BadInput
from tests.checks.junit_files import read
from tests.frameworks.samples.nextest import package
from tests.jobs import job, leases

NEXTEST = FRAMEWORKS["nextest"]
CONFIG = ".config/nextest.toml"
# In this order, by their names.
TESTS = """
    fn mode(name: &str) -> bool { std::env::var("MODE").unwrap_or_default().contains(name) }
    #[test] fn a() { assert!(!mode("a")); }
    #[test] fn b() { while mode("b") { std::thread::park() } }
    #[test] fn c() { assert!(!mode("c")); }
"""


@pytest.fixture
def framework():
    return NEXTEST


@pytest.fixture
def run(door):
    door.commit(package() | {"src/lib.rs": TESTS} | leases("shop::a", "shop::b", "shop::c"))

    def run(flags="", config="", report=(), **env):
        door.write({CONFIG: config})
        command = shlex.split(f"cargo nextest run -j1 {flags}")
        return job(door, "run", *report, "--", *command, env=env)

    return run


def test_a_lease_holds_only_where_its_list_shows_that_every_test_ran(run):
    assert run(MODE="c").code == 0
    assert run("-- --skip b --skip c", MODE="a").code == 0
    stopped = run(MODE="a")
    assert stopped.code == 100
    assert "did not run 2 of its tests; pass --no-fail-fast" in stopped.said

    cancelled = run("--no-fail-fast b", '[profile.default]\nglobal-timeout = "1s"', MODE="b")
    assert (cancelled.code, cancelled.failed) == (100, [])
    assert "incomplete: nextest was cancelled" in cancelled.said

    stress = run("--stress-count 2 --no-fail-fast", MODE="a")
    assert (stress.code, stress.failed, stress.upload.ambiguous) == (0, ["shop::a"], ())
    assert run("--stress-count 2", MODE="c").code == 100


def test_the_projects_own_report_is_written_and_an_old_one_is_not_read(run, door):
    config = '[profile.ci.junit]\npath = "own.xml"\nreport-name = "ours"'
    own = door.root / "target/nextest/ci/own.xml"
    done = run(config=config, NEXTEST_PROFILE="ci", MODE="c")
    assert (done.code, done.failed, 'name="ours"' in own.read_text()) == (0, ["shop::c"], True)
    assert run("-P ci", config, ("--report", own), MODE="c").code == 0

    door.commit({"src/lib.rs": "broken"})
    done = run("-P ci", config)
    assert (done.code, done.failed, done.upload.passed) == (101, ["(outside tests)"], ())


def test_a_failed_setup_script_is_the_suites_and_is_not_forgiven(run, door):
    config = """
        experimental = ["setup-scripts"]
        scripts.setup.database.command = "false"
        profile.default.scripts = [{ filter = "all()", setup = "database" }]
    """
    door.commit(leases("(outside tests)"))
    done = run(config=config)
    assert (done.code, done.failed) == (105, ["(outside tests)"])


WORKSPACE = {
    "Cargo.toml": package("root", '[workspace]\nmembers = ["crates/till"]')["Cargo.toml"],
    "src/lib.rs": "",
    CONFIG: '[profile.ci]\nretries = 3\njunit.path = "own.xml"',
    "crates/till/Cargo.toml": package("till", "[features]\nfast = []")["Cargo.toml"],
    "crates/till/src/lib.rs": "pub const TOTAL: u8 = 1;",
    "crates/till/tests/api/main.rs": '#[cfg(feature = "fast")] mod pay;',
    # It changes a source file's time, after which Cargo would build it again.
    "crates/till/tests/api/pay.rs": """
        #[test] fn adds() {
            std::fs::write("src/lib.rs", "broken").unwrap();
            assert_eq!(till::TOTAL, 2);
        }
    """,
}


def test_each_side_is_built_once_and_apart_with_the_suites_own_flags(door, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(door.outside / "shared"))
    monkeypatch.setenv("FEATURE", "till/fast")
    parent = door.commit(WORKSPACE)
    fix = {"crates/till/src/lib.rs": "pub const TOTAL: u8 = 2;"}
    command = "cargo nextest run --workspace -F \"$FEATURE\" -P ci -E 'none()' --fail-fast"
    with door.harness(fix, "till::api::pay::adds", suite={"command": command}) as once:
        seen = [once(), once(parent), once(), once(parent)]
    assert [one.outcome for one in seen] == ["passed", "failed"] * 2
    assert {one.file for one in seen} == {"crates/till/tests/api/pay.rs"}
    output = "".join(one.evidence.output for one in seen)
    assert not any(word in output for word in ("Compiling", "Finished", "TRY 2"))
    assert not (door.outside / "shared").exists()


def test_a_command_of_ones_own_finds_rustup_and_builds_once(door, monkeypatch):
    for name in ("CARGO_HOME", "RUSTUP_HOME"):
        if Path(door.settings[name]).parent == Path.home():
            monkeypatch.delenv(name)
    files = package() | {"src/lib.rs": TESTS, CONFIG: "[profile.default.junit]\npath = 'r.xml'"}
    command = "cargo nextest run; cp target/nextest/default/r.xml {junit}"
    # The lock file is kept from one run to the next, as a set-up made it.
    with door.harness(files, "shop::a", command=command, setup="cargo fetch") as once:
        first, second = once(), once()
    assert (first.outcome, second.outcome) == ("passed", "passed")
    assert ["Compiling" in one.evidence.output for one in (first, second)] == [True, False]


@pytest.mark.parametrize("command", ["make test", "cargo nextest run | tee log"])
def test_a_command_that_it_cannot_steer_is_refused(door, command):
    suite = {"runner": "nextest", "command": command}
    with pytest.raises(BadInput, match="must end in `cargo nextest run`"):
        door.run(package() | {"src/lib.rs": TESTS}, "shop::a", suite=suite)


@pytest.mark.parametrize(
    ("command", "listing"),
    [
        ("cargo nextest r -j1 --nff -pa", "cargo nextest list -pa"),
        ("cargo nextest -P run run --retries 2 a", "cargo nextest list -P run a"),
        (
            "cargo +beta nextest run --max-fail=2 -- --skip -j",
            "cargo +beta nextest list -- --skip -j",
        ),
        ("cargo nextest archive", None),
        ("cargo insta test --test-runner nextest", None),
    ],
)
def test_arguments(command, listing):
    arguments = Arguments.parse(command.split())
    assert (arguments and " ".join(arguments.without(RUNNING).command("list"))) == listing


def test_a_report_is_found_through_inheritance_and_other_tools(project):
    project.write(
        {
            "Cargo.toml": "[workspace]",
            "a/Cargo.toml": "[package]",
            CONFIG: "store.dir = 'out'\n[profile.ci]\ninherits = 'base'",
            "tool.toml": "[profile.base.junit]\npath = 'r.xml'",
        }
    )
    command = (
        f"env NEXTEST_PROFILE=ci cargo nextest run --tool-config-file t:{project.root}/tool.toml"
    )
    config = Config(Arguments.parse(command.split()), project.root / "a", {})
    assert config.report == project.root / "out/ci/r.xml"
    assert Config(Arguments.parse(command.split()[2:]), project.root, {}).report is None


def test_a_copy_of_a_configuration_has_its_values(tmp_path):
    table = {"a b": {"c": [{"d": 'é"\\\n😀'}, -1, 1.5, True], "e": {}}}
    write_table(tmp_path / "copy.toml", table)
    assert tomllib.loads((tmp_path / "copy.toml").read_text(encoding="utf-8")) == table


@pytest.mark.parametrize(
    ("flags", "setting", "whole"),
    [
        ("", "", False),
        ("--no-fail-fast", "", True),
        ("--max-fail all", "", True),
        ("--max-fail 3:wait", "", True),
        ("--max-fail 2", "fail-fast = false", False),
        ("", "fail-fast = false", True),
        ("--fail-fast", "fail-fast = false", False),
        ("", "fail-fast = { max-fail = 3 }", True),
        ("", "fail-fast = { max-fail = 2 }", False),
        ("--no-fail-fast", "global-timeout = '1h'", False),
    ],
)
def test_with_no_list_it_goes_by_what_can_stop_a_run(flags, setting, whole, project, monkeypatch):
    project.write({CONFIG: f"[profile.default]\n{setting}"})
    monkeypatch.chdir(project.root)
    cases = "".join(f'<testcase name="{name}"><failure/></testcase>' for name in "ab")
    report = read(f'<testsuites name="nextest-run">{cases}</testsuites>')
    NEXTEST.vouch([str(project.root / "no-cargo"), "nextest", "run", *flags.split()], [report])
    assert report.whole is whole


def test_it_runs_at_the_root_of_the_workspace_that_has_the_package():
    files = {
        "rust/Cargo.toml": "[workspace]\nexclude = ['apart']",
        "rust/member/Cargo.toml": "[package]",
        "rust/apart/Cargo.toml": "[package]",
        "rust/own/Cargo.toml": "[package]\n[workspace]",
    }
    project = Project(root=Path(), files=files, read=lambda path: files.get(path, "").encode())
    folders = (".", "rust", "rust/member", "rust/apart", "rust/apart/src", "rust/own")
    chosen = [folder for folder in folders if NEXTEST.certainty(project, folder)]
    assert chosen == ["rust", "rust/apart", "rust/own"]
