from flakewarden.checks.reports import Paths, identify, read_junit, summarise

FAILS = '<failure message="no" type="Error">Error: no</failure>'
PATHS = Paths("/repo", lambda: ["a.test.js", "b.test.js"])


def suite(file, *cases, time="0.0185"):
    inside = "".join(
        f'<testcase classname="{file}" name="{name}">{result}</testcase>' for name, result in cases
    )
    head = f'name="{file}" hostname="ci" tests="{len(cases)}" time="{time}"'
    return f"<testsuite {head}>{inside}</testsuite>"


def read(*suites):
    xml = f'<testsuites name="vitest tests">{"".join(suites)}</testsuites>'
    return summarise([identify(read_junit([xml.encode()], "junit.xml"), PATHS)])


def test_a_block_or_a_file_that_failed_by_itself_is_no_test():
    results = read(
        suite("a.test.js", ("cart > adds", "<skipped/>"), ("car", FAILS), ("cart", FAILS)),
        suite("b.test.js", ("b.test.js", FAILS)),
    )
    assert results.failed == {
        "a.test.js > car",
        "a.test.js > cart > (outside tests)",
        "b.test.js > (outside tests)",
    }


def test_a_name_is_one_test_in_two_projects_but_not_in_one():
    once = suite("a.test.js", ("adds", FAILS))
    assert read(once, once).ambiguous == ()
    twice = suite("a.test.js", ("adds", FAILS), ("adds", ""))
    assert read(twice).ambiguous == ("a.test.js > adds",)


def test_the_tests_of_a_worker_that_died_did_not_pass():
    died = suite("b.test.js", ("crashes", ""), ("never ran", ""), time="0")
    results = read(suite("a.test.js", ("adds", FAILS)), died)
    assert results.passed == ()
    assert results.problems == ("nothing shows that vitest finished b.test.js",)


def test_a_file_may_take_no_time_where_only_milliseconds_are_counted():
    quick = suite("b.test.js", ("quick", ""), time="0")
    results = read(suite("a.test.js", ("adds", FAILS), time="0.018"), quick)
    assert (results.passed, results.problems) == (("b.test.js > quick",), ())
