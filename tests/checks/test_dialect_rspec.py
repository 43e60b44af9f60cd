import pytest

from tests.checks.junit_files import locations, read, results

SPEC = """\
RSpec.describe "Cart" do
  before(:all) do
    if true
      connect
    end
  end
  before { connect }
  config.before :context do connect end
  it "adds" do
    before_all
  end
end
"""


def failure(line=10):
    return (
        '<failure message="boom" type="IOError">Failure/Error: connect\n\nIOError:\n  boom\n'
        "./spec/cart_spec.rb:20:in `connect'\n"
        f"./spec/cart_spec.rb:{line}:in `block (2 levels) in &lt;top (required)&gt;'</failure>"
    )


def run(*examples, name="rspec", errors=0):
    cases = (
        f'<testcase classname="spec.cart_spec" name="Cart {title}" file="./spec/cart_spec.rb">'
        f"{inside}</testcase>"
        for title, inside in examples
    )
    return f'<testsuite name="{name}" errors="{errors}">{"".join(cases)}</testsuite>'


def test_names_and_locations_are_those_that_leases_hold():
    found = results(run(("adds", failure())), {"spec/cart_spec.rb": SPEC})
    assert locations(found) == {("spec.cart_spec::Cart adds", "IOError in connect")}
    assert found.failures[0].file == "spec/cart_spec.rb"


def test_a_process_of_parallel_tests_is_known():
    assert read(run(("adds", ""), name="rspec12")).framework == "rspec"


def test_it_is_not_whole_though_an_example_followed_the_last_failure():
    assert not read(run(("fails", failure()), ("calls exit", ""))).whole


@pytest.mark.parametrize("examples", [[], [("adds", "")]], ids=["load error", "after hook"])
def test_an_error_outside_of_examples_is_the_suites(examples):
    assert results(run(*examples, errors=1)).failed == {"(outside tests)"}


@pytest.mark.parametrize(("version", "problems"), [("0.4.1", 1), ("0.6.0", 0)])
def test_a_formatter_that_hides_such_errors_leaves_a_failing_run_in_doubt(version, problems):
    files = {"Gemfile.lock": f"GEM\n  specs:\n    rspec_junit_formatter ({version})\n"}
    assert len(results(run(("adds", failure()), ("b", "")), files).problems) == problems
    assert results(run(("adds", "")), files).problems == ()


@pytest.mark.parametrize(
    ("line", "shared"), [(4, True), (7, False), (8, True), (10, False), (99, False)]
)
def test_a_shared_hook_is_blamed_on_its_file(line, shared):
    found = results(run(("adds", failure(line))), {"spec/cart_spec.rb": SPEC})
    assert found.failed == {f"spec.cart_spec::{'(outside tests)' if shared else 'Cart adds'}"}


def test_a_name_that_an_example_has_only_when_it_fails_is_not_kept():
    found = results(run(("example at ./spec/cart_spec.rb:10", failure())))
    assert found.failed == {"spec.cart_spec::(outside tests)"}


def test_examples_that_share_a_name_are_no_retry():
    found = results(run(("adds", failure()), ("adds", "")))
    assert (found.ambiguous, found.passed) == (("spec.cart_spec::Cart adds",), ())
