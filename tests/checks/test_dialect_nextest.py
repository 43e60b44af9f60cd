import pytest

from flakewarden.checks.reports.completeness import standing_of
from flakewarden.checks.reports.results import summarise
from flakewarden.checks.signatures import sign
from tests.checks.junit_files import locations, read, results

STOPPED = '<failure message="process aborted with signal 15 (SIGTERM)" type="test abort"/>'
BACKTRACE = """stack backtrace:
   0: core::panicking::panic_fmt
             at /rustc/5980/library/core/src/panicking.rs:80:14
   1: shop::adds
             at ./src/lib.rs:7:9"""
CRATE = {"Cargo.toml": '[package]\nname = "shop"', "src/lib.rs": ""}


def panic(tag="failure", thread=4152, end="note: run with `RUST_BACKTRACE=1`"):
    said = f"thread 'adds' ({thread}) panicked at src/lib.rs:7:9"
    kind = "test failure with exit code 101"
    return f'<{tag} message="{said}" type="{kind}">{said}:\nassertion failed: x\n{end}</{tag}>'


def suite(name, classname=None, time=0.1, **tests):
    cases = (
        f'<testcase name="{test}" classname="{classname or name}" time="{time}">{inside}</testcase>'
        for test, inside in tests.items()
    )
    return f'<testsuite name="{name}" disabled="0">{"".join(cases)}</testsuite>'


def run(*suites, name="nextest-run"):
    return f'<testsuites name="{name}" uuid="8f93">{"".join(suites)}</testsuites>'


def standing(xml, code=100, command=("cargo", "nextest", "run")):
    report = read(xml)
    return standing_of(code, [report], summarise([report]), command=command, script=None)


def test_it_is_known_under_a_name_of_the_projects_own():
    assert read(run(suite("shop", adds=""), name="ours")).framework == "nextest"
    assert read(run(suite("shop", "other", adds=""), name="ours")).framework != "nextest"


def test_names_and_locations_are_those_that_leases_hold():
    abort = '<failure message="process aborted with signal 6 (SIGABRT)" type="test abort"/>'
    xml = run(
        suite("shop", adds=panic(end=BACKTRACE), dies=abort),
        suite("shop::api", hangs='<failure type="test timeout"/>'),
    )
    found = results(xml, CRATE)
    assert found.problems == ()
    assert locations(found) == {
        ("shop::adds", "test failure with exit code 101"),
        ("shop::dies", "test abort"),
        ("shop::api::hangs", "test timeout"),
    }


def test_neither_the_thread_id_nor_a_backtrace_splits_a_failure():
    said = [*(panic(thread=id) for id in (7, 412, 4152, 1234567)), panic(end=BACKTRACE)]
    failures = [results(run(suite("shop", adds=one)), CRATE).failures[0] for one in said]
    assert len(set(map(sign, failures))) == 1
    assert {(one.file, one.line) for one in failures} == {("src/lib.rs", 7)}


WORKSPACE = {
    "Cargo.toml": "[workspace]",
    "a/Cargo.toml": """
        [package]
        name = "my-shop"
        [[test]]
        name = "stated"
        path = "../checks/all.rs"
    """,
    "a/src/lib.rs": """
        pub mod cart;
        pub(crate) mod r#async;
        #[path = "odd/place.rs"]
        #[cfg(test)]
        mod moved;
        #[cfg(test)] mod tests { mod deep; }
    """,
    "a/src/cart.rs": "mod price; mod tests {}",
    "a/src/cart/price/mod.rs": "",
    "a/src/async.rs": "",
    "a/src/odd/place.rs": "mod inner;",
    "a/src/odd/inner.rs": "",
    "a/src/main.rs": "mod tests;",
    "a/src/tests.rs": "",
    "a/src/tests/deep.rs": "",
    "a/src/bin/tool.rs": "",
    "a/tests/api.rs": "mod common;",
    "a/tests/common/mod.rs": "",
    "a/tests/it/main.rs": "mod pay;",
    "a/tests/it/pay.rs": "",
    "a/examples/demo.rs": "",
    "checks/all.rs": "",
    "b/Cargo.toml": 'package.name = "b"\nlib.path = "b.rs"',
    "b/b.rs": "",
    "broken/Cargo.toml": "[package",
    "odd/Cargo.toml": "package = 1",
}


@pytest.mark.parametrize(
    ("binary", "test", "file"),
    [
        ("my-shop", "adds", "a/src/lib.rs"),
        ("my-shop", "tests::adds", "a/src/lib.rs"),
        ("my-shop", "tests::deep::adds", "a/src/tests/deep.rs"),
        ("my-shop", "cart::tests::adds::case_1", "a/src/cart.rs"),
        ("my-shop", "cart::price::adds", "a/src/cart/price/mod.rs"),
        ("my-shop", "r#async::adds", "a/src/async.rs"),
        ("my-shop", "moved::inner::adds", "a/src/odd/inner.rs"),
        ("my-shop::bin/my-shop", "tests::adds", "a/src/tests.rs"),
        ("my-shop::bin/tool", "adds", "a/src/bin/tool.rs"),
        ("my-shop::api", "common::adds", "a/tests/common/mod.rs"),
        ("my-shop::it", "pay::adds", "a/tests/it/pay.rs"),
        ("my-shop::stated", "adds", "checks/all.rs"),
        ("my-shop::example/demo", "adds", "a/examples/demo.rs"),
        ("b", "tests::adds", "b/b.rs"),
        ("my-shop::gone", "adds", None),
        ("other", "adds", None),
    ],
)
def test_a_test_finds_its_file(binary, test, file):
    [case] = read(run(suite(binary, **{test: ""})), WORKSPACE).cases
    assert (case.id, case.file) == (f"{binary}::{test}", file)


@pytest.mark.parametrize(
    "xml",
    [
        run(suite("shop", adds='<failure type="flaky failure"/>' + panic("flakyFailure"))),
        run(*(suite(f"shop@stress-{n}", "shop", adds=x) for n, x in enumerate(["", panic(), ""]))),
        run(*(suite(f"shop@stress-{n}", "shop", adds=x) for n, x in enumerate([panic(), ""]))),
    ],
    ids=["flaky-result", "stress", "stress, failing first"],
)
def test_a_flake_that_fails_the_command_shows_both_results(xml):
    found = results(xml)
    assert (found.passed, found.ambiguous, found.listed) == (("shop::adds",), (), ())
    assert [(one.retried, one.type) for one in found.failures] == [
        (True, "test failure with exit code 101")
    ]
    assert standing(xml).problem is None


def test_a_test_that_fails_every_round_is_one_failing_test():
    found = results(run(*(suite(f"shop@stress-{n}", "shop", adds=panic()) for n in range(2))))
    assert (found.failed, found.passed, found.ambiguous) == ({"shop::adds"}, (), ())


def test_a_setup_script_is_no_test_and_its_failure_is_the_suites():
    script = '<failure type="script failure with exit code 1"/>'
    assert results(run(suite("@setup-script:db", db=script))).failed == {"(outside tests)"}
    assert results(run(suite("@setup-script:db", db=""))).passed == ()


def test_a_cancelled_run_blames_only_a_test_that_had_run_for_long():
    found = results(run(suite("a", busy=STOPPED), suite("b", time=600, hangs=STOPPED)))
    assert [(one.test, one.type) for one in found.failures] == [("b::hangs", "Hang")]
    assert (found.passed, found.listed) == ((), ("a::busy",))
    assert "nextest was cancelled while tests were running" in found.problems


def test_failing_tests_give_100_and_the_report_alone_proves_nothing():
    xml = run(suite("shop", adds=panic(), later=""))
    assert (standing(xml).problem, standing(xml).whole) == (None, False)
    assert "give 100" in standing(xml, 105).problem
    assert "--no-report" in standing(xml, command=("cargo", "llvm-cov", "nextest")).obstacle
