import json

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.reports.completeness import standing_of
from flakewarden.checks.reports.record import read_record
from flakewarden.checks.repository.owners import owners_of
from flakewarden.checks.signatures import sign

SUREFIRE = (
    '<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="shop.CartTest"'
    ' xsi:noNamespaceSchemaLocation="https://maven.apache.org/xsd/surefire-test-report-3.0.xsd">'
)
ANT = '<testsuite errors="0" failures="1" hostname="vm" name="shop.CartTest" tests="1">'
CART = "cart/src/test/java/shop/CartTest.java"
FILES = {
    CART: """package shop;
        class CartTest {
            @ParameterizedTest @ValueSource(ints = {1, 2})
            void sums(int n) { check(n); }
            @Test
            void saves(@TempDir Path folder) {}
            @TestFactory Stream<DynamicTest> each() { return all(); }
        }
        class SecondTest {}""",
    "till/src/test/java/shop/CartTest.java": "package shop; class CartTest {}",
    "cart/src/test/java/shop/OuterTest.java": "package shop; class OuterTest { @Nested class In",
    "cart/src/test/kotlin/TaxTest.kt": "package shop.tax\nclass TaxTest",
    "cart/src/test/groovy/shop/PaySpec.groovy": "package shop\nclass PaySpec",
    "cart/src/test/scala/RateSuite.scala": "package shop\npackage rate\nclass RateSuite",
    "cart/pom.xml": "",
    "till/pom.xml": "",
}
PATHS = Paths("/repo", FILES.keys, ["cart/target"], FILES.__getitem__)
STACK = """java.lang.IllegalStateException: no
\tat shop.Cart.add(Cart.java:7)
\tat shop.CartTest$Cart.fill(CartTest.java:20)
\tat shop.CartTest.adds(CartTest.java:12)
"""
ERROR = f'<error message="no" type="java.lang.IllegalStateException">{STACK}</error>'


def entry(name, inside="", classname="shop.CartTest"):
    return f'<testcase name="{name}" classname="{classname}">{inside}</testcase>'


def report(*entries, root=SUREFIRE):
    text = f"{root}{''.join(entries)}</testsuite>"
    return identify(read_junit([text.encode()], "TEST.xml"), PATHS)


@pytest.mark.parametrize(
    ("root", "producer"),
    [
        (SUREFIRE, "maven"),
        (SUREFIRE.replace("surefire-test", "failsafe-test"), "maven"),
        (
            '<testsuite><properties><property name="surefire.test.class.path"/></properties>',
            "maven",
        ),
        ('<testsuite xsi:noNamespaceSchemaLocation="https://example.com/junit-10.xsd">', ""),
        (ANT, ""),
    ],
)
def test_only_its_own_reports_are_taken_for_its(root, producer):
    assert report(entry("adds"), root=root).framework == producer


@pytest.mark.parametrize("root", [SUREFIRE, ANT])
@pytest.mark.parametrize(
    ("classname", "file"),
    [
        ("shop.CartTest", CART),
        ("shop.CartTest$Empty$Twice", CART),
        ("shop.CartTest(java21)", CART),
        ("shop.SecondTest", CART),
        ("shop.tax.TaxTest", "cart/src/test/kotlin/TaxTest.kt"),
        ("shop.PaySpec", "cart/src/test/groovy/shop/PaySpec.groovy"),
        ("shop.rate.RateSuite", "cart/src/test/scala/RateSuite.scala"),
        ("other.CartTest", None),
        ("CartTest", None),
        ("A cart", None),
    ],
)
def test_a_class_finds_its_file_and_keeps_its_name(root, classname, file):
    [case] = report(entry("adds", classname=classname), root=root).cases
    assert (case.id, case.file) == (f"{classname}::adds", file)


def test_a_record_finds_the_file_in_the_tests_own_module():
    rows = [{"runner": "maven", "runtime": "java17"}, {"end": True}] + [
        {"file": f"/repo/{module}", "class": "shop.CartTest", "name": "adds", "outcome": "passed"}
        for module in ("till", "cart")
    ]
    record = identify(read_record("".join(f"{json.dumps(r)}\n" for r in rows).encode()), PATHS)
    assert [case.file for case in record.cases] == [CART.replace("cart/", "till/"), CART]
    assert summarise([record]).ambiguous == ("shop.CartTest::adds",)


@pytest.mark.parametrize(
    ("classname", "location"),
    [
        ("shop.CartTest", "IllegalStateException in fill < adds"),
        ("shop.CartTest$Cart", "IllegalStateException in add < fill < adds"),
        ("shop.SecondTest", "IllegalStateException"),
    ],
)
def test_a_failure_has_its_line_and_the_location_that_leases_hold(classname, location):
    """These are the locations that it had before its file was known."""
    [failure] = summarise([report(entry("adds", ERROR, classname))]).failures
    assert (failure.file, failure.line, sign(failure).location) == (CART, 20, location)


def test_a_failure_has_the_code_owner_of_its_module():
    [failure] = summarise([report(entry("adds", ERROR))]).failures
    assert owners_of(b"* @all\n/cart/ @carts\n/till/ @tills\n", failure.file) == ("@carts",)


TESTNG = ERROR.replace(
    "</", "\tat org.testng.internal.Invoker.invokeConfigurationMethod(I.java:1)</"
)


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        (entry("shop.CartTest", ERROR), "shop.CartTest::(outside tests)"),  # Surefire 2
        (entry("", ERROR), "shop.CartTest::(outside tests)"),  # Surefire 3
        (entry("initializationError", ERROR), "shop.CartTest::(outside tests)"),
        (entry("executionError", ERROR), "shop.CartTest::(outside tests)"),
        (entry("setUp", TESTNG), "shop.CartTest::(outside tests)"),
        (entry("sums{int}", ERROR), "shop.CartTest::(outside tests)"),
        (entry("sums(int)", ERROR), "shop.CartTest::(outside tests)"),
        (entry("each", ERROR), "shop.CartTest::(outside tests)"),
        (entry("", ERROR, "shop.OuterTest"), "(outside tests)"),
        (entry("JUnit Jupiter", ERROR, "JUnit Jupiter"), "(outside tests)"),
        (entry("sums{int}[2]", ERROR), "shop.CartTest::sums{int}[2]"),
        (entry("saves{Path}", ERROR), "shop.CartTest::saves{Path}"),
    ],
)
def test_what_exists_only_when_it_fails_is_no_test(written, subject):
    results = summarise([report(written)])
    assert results.failed == {subject}
    assert bool(results.problems) == subject.endswith("(outside tests)")


def test_another_languages_test_may_be_named_as_its_class():
    failure = "<failure>Error: no\n    at Object.x (a.test.js:1:2)</failure>"
    assert summarise([report(entry("adds", failure, "adds"), root=ANT)]).failed == {"adds"}


def test_reruns_are_tries_of_one_test():
    rerun = f'<flakyError message="no"><stackTrace>{STACK}</stackTrace></flakyError>'
    results = summarise([report(entry("adds", rerun), entry("initializationError", rerun))])
    assert (results.failed, results.problems) == (set(), ())
    retried = [failure.test for failure in results.failures]
    assert retried == ["shop.CartTest::adds", "shop.CartTest::(outside tests)"]


def test_its_reports_alone_never_show_that_the_build_was_done():
    reports = [report(entry("adds", ERROR))]
    command = ["docker", "run", "maven", "mvn", "test"]
    standing = standing_of(1, reports, summarise(reports), command=command, script=None)
    assert "only with our extension" in standing.obstacle
