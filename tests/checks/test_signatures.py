import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flakewarden.checks.redaction import Redactor
from flakewarden.checks.reports import Paths, failures_of, identify, read_junit
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import has_text, headline, sign

LONG = """\
def test_totals():
>       check_left(total)

tests/test_a.py:9:
_ _ _ _ _ _ _ _ _ _ _ _

total = 2

    def check_left(total):
>       assert total == 3
E       assert 2 == 3

tests/test_a.py:4: AssertionError"""
SHORT = """\
tests/test_a.py:19: in test_totals
    check_left(total)
#x1B[1m#x1B[31mtests/test_a.py#x1B[0m:14: in check_left
    #x1B[94massert#x1B[39;49;00m total == 3
E   assert 2 == 3"""
NATIVE = """\
Traceback (most recent call last):
  File "C:\\env\\Lib\\site-packages\\_pytest\\python.py", line 187, in pytest_pyfunc_call
    result = testfunction(**testargs)
  File "C:\\shop\\tests\\test_a.py", line 9, in test_totals
    check_left(total)
  File "C:\\shop\\tests\\test_a.py", line 4, in check_left
    assert total == 3
AssertionError: assert 2 == 3""".replace("\n", "\r\n")


def python(text, message=""):
    return Failure(
        test="tests/test_a.py::test_totals", file="tests/test_a.py", text=text, message=message
    )


def said(text):
    return sign(Failure(test="t", text=text))


def asserted(source, message):
    return sign(python(f"tests/test_a.py:1: in test_totals\n    {source}\nE   {message}", message))


@pytest.mark.parametrize("text", [LONG, SHORT, NATIVE], ids=["long", "short", "native"])
@pytest.mark.parametrize("message", ["assert 2 == 3", ""])
def test_traceback_style_colour_and_line_numbers_play_no_part(text, message):
    signature = sign(python(text, message))
    assert signature.location == "AssertionError in check_left < test_totals"
    assert signature == sign(python(LONG, "assert 2 == 3"))


def test_signatures_change_only_with_the_masking_version():
    assert sign(python(LONG)).digest == "13861eeb6b479e10"
    assert said("Error: no reply from 10.0.0.1:80 in 3 s").digest == "eb086d972d9f5731"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("no /tmp/pytest-of-a/pytest-1/t0/out.json", r"no C:\Temp\pytest-22\t0\out.json"),
        ("no '/tmp/upabcdefgh.db'", "no '/tmp/upk_2zzzzz.db'"),
        ("busy: /tmp/run/job-abcdef", "busy: /var/folders/x/T/job-QRSTUV"),
        ("http://127.0.0.1:4000/a", "http://10.1.2.3:51234/a"),
        ("localhost:80 is taken", "localhost:443 is taken"),
        ("<Conn at 0x7f8c40840e50>", "<Conn at 0x000001D2>"),
        ("Conn@1b6d3586", "Conn@abcde"),
        ("47f49d03-fbfc-4995-a11e-5f3bf94caeb0", "00000000-0000-4000-8000-000000000000"),
        ("commit 7aaeaf5", "commit 1234567"),
        ("session oPY5_4Kj6UClgDp0-MqaVHE8lBD7", "session KWewscZzkwbk9DuAuJmxDb5o6hwM"),
        ("at 2026-01-02T03:04:05.678Z", "at 2027-11-12T13:14:15+01:00"),
        ("at Fri Jan  2 03:04:05 2026", "at Mon Nov 12 13:14:15 2027"),
        ("took 998ms", "took 1m2.5s"),
        ("pid 7 died", "pid 24716 died"),
        ("keys {'a', 'b'}", "keys {'b', 'a'}"),
        ("\x1b[31mred\x1b[0m", "red"),
        ("a_test.go:11: got 4, want 3", "a_test.go:19: got 72, want 3"),
        ("expected:<42> but was:<43>", "expected:<42> but was:<-1>"),
        ("expected [ 1, 2 ] to include 9", "expected [ 7, 5, 3, …(10) ] to include 9"),
        ("Expected: 7\nReceived: 1", "Expected: 7\nReceived: 2"),
        ("x\nReceived:\n  89", "x\nReceived:\n  12"),
        ("x\n- Expected\n+ Received\n- a\n- z\n+ d\n+ a", "x\n- Expected\n+ Received\n- z\n+ d"),
        ("x\n+ expected - actual\n-3\n+0", "x\n+ expected - actual\n-4\n+0"),
        ("no button\nCall log:\n- waiting", "no button\nCall log:\n- waiting\n- retrying"),
    ],
)
def test_noise_is_masked(one, other):
    assert said(f"Error: {one}") == said(f"Error: {other}")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("status 500", "status 404"),
        ("exit code 1", "exit code 137"),
        ("no /tmp/x1/cache.db", "no /tmp/x1/config.json"),
        ("no getUserName", "no getUserRole"),
        ("got 4, want 3", "got 4, want 5"),
        ("expected 'busy' to be 'idle'", "expected 'gone' to be 'idle'"),
        ("expected 2 to be 3", "expected 2 to be 5"),
        ("x\n- Expected\n+ Received\n- 1\n+ 2", "x\n- Expected\n+ Received\n- 3\n+ 2"),
        ("x\n+ expected - actual\n-3\n+0", "x\n+ expected - actual\n-3\n+1"),
    ],
)
def test_what_tells_faults_apart_is_kept(one, other):
    assert said(f"Error: {one}").digest != said(f"Error: {other}").digest


def test_python_assertions_are_told_apart_by_their_source():
    assert asserted("assert 7 == n", "assert 7 == 1") == asserted("assert 7 == n", "assert 7 == 2")
    assert asserted("assert up", "assert False") != asserted("assert down", "assert False")
    status = "assert reply.status == 200"
    assert asserted(status, "assert 500 == 200") != asserted(status, "assert 404 == 200")


def test_the_function_that_raised_counts_unless_it_was_interrupted():
    def raised(message, function):
        return said(f"{message}\n at {function} (/a/app.js:1:1)\n at /a/x.test.js:2:2")

    assert raised("Error: closed", "load").digest != raised("Error: closed", "save").digest
    assert raised("Error: closed", "load").location == raised("Error: closed", "save").location
    assert raised("Error: timed out", "load") == raised("Error: timed out", "save")


TRACES = {
    "jest": (
        "src/a.test.js > adds",
        "Error: expect(received).not.toBe(expected)\n\nExpected: not 1\n"
        "    at toBe (/w/src/a.test.js:3:4)\n    at Object.checkLeft (/w/src/a.test.js:9:4)\n"
        "    at run (/w/node_modules/jest-circus/build/run.js:1:1)",
        "not.toBe in checkLeft",
        "Error: expect(received).not.toBe(expected)\nExpected: not 1",
    ),
    "vitest": (
        "src/a.test.ts > adds",
        "AssertionError: expected 'up to you' to deeply equal 'x'\n"
        " ❯ Cart.check src/a.test.ts:3:4\n ❯ src/a.test.ts:9:4",
        "expected to deeply equal in check",
        "AssertionError: expected 'up to you' to deeply equal 'x'",
    ),
    "playwright": (
        "a.spec.ts › opens",
        "[chromium] › a.spec.ts:3:5 › opens ───\n\n    Error: expect(locator).toBeVisible() failed"
        "\n\n    > 5 |   await open();\n        at open (/w/a.spec.ts:5:1)\n\n    Retry #1 ───\n"
        "        at other (/w/a.spec.ts:7:1)",
        "toBeVisible in open",
        "Error: expect(locator).toBeVisible() failed",
    ),
    "java": (
        "shop.CartTest.adds",
        "java.lang.IllegalStateException: empty\n\tat shop.Cart.total(Cart.java:3)\n"
        "\tat shop.CartTest.lambda$adds$0(CartTest.java:8)\n"
        "\tat shop.CartTest.adds(CartTest.java:9)"
        "\nCaused by: java.io.IOException\n\tat shop.CartTest.open(CartTest.java:1)",
        "IllegalStateException in adds",
        "java.lang.IllegalStateException: empty",
    ),
    "dotnet": (
        "Shop.CartTests.Adds",
        "System.TimeoutException : too slow\n"
        "   at Shop.CartTests.Wait(Int32 n) in C:\\w\\CartTests.cs:line 4\n"
        "   at Shop.CartTests.<Adds>d__3.MoveNext() in C:\\w\\CartTests.cs:line 9",
        "TimeoutException in Wait < Adds",
        "System.TimeoutException : too slow",
    ),
    "ruby": (
        "Cart adds",
        "Net::ReadError: gone\n./spec/cart_spec.rb:4:in 'Cart#fill'\n"
        "./spec/cart_spec.rb:9:in `block (2 levels) in <top (required)>'",
        "ReadError in fill",
        "Net::ReadError: gone",
    ),
    "chained": (
        "test_a.py::test_b",
        "test_a.py:2: in read\n    d[k]\nE   KeyError: 1\n\n"
        "During handling of the above exception, another exception occurred:\n"
        "test_a.py:5: in test_b\n    raise Gone\nE   shop.errors.Gone",
        "Gone in test_b",
        "shop.errors.Gone",
    ),
}


@pytest.mark.parametrize(("test", "text", "location", "shown"), TRACES.values(), ids=TRACES)
def test_location_and_headline(test, text, location, shown):
    failure = Failure(test=test, text=text)
    assert (sign(failure).location, headline(failure)) == (location, shown)


def test_a_fixtures_error_is_read_through_pytests_wrapper():
    text = "    @pytest.fixture\n    def db():\n>       open(x)\n\ntests/test_a.py:3: OSError"
    failure = python(text, 'failed on setup with "OSError: locked"')
    assert (sign(failure).location, headline(failure)) == ("OSError in db", "OSError: locked")


def test_a_message_that_the_text_lacks_is_kept():
    failure = Failure(test="t", message="Expected 3 items", text="at A.B() in /w/A.cs:line 4")
    assert headline(failure) == "Expected 3 items"


def test_the_digest_stands_for_a_missing_location():
    signature = said("cart_test.go:11: cart is empty")
    assert signature.location == signature.digest != said("cart_test.go:11: cart is full").digest


def test_a_retry_that_left_nothing():
    silent = Failure(test="t", retried=True, text=" \n")
    assert not has_text(silent)
    assert headline(silent) == ""
    assert has_text(Failure(test="t", message="boom"))


def test_a_headline_is_short():
    lines = headline(Failure(test="t", text=("x" * 999 + "\n") * 30)).splitlines()
    assert lines == ["x" * 199 + "…"] * 6 + ["…"]


PIECES = [*(LONG + "\n" + NATIVE).splitlines(), "\n", "- Expected", "+", "\ud800", "\x0c", "\x85"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("\n".join)


@settings(derandomize=True, database=None, deadline=None)
@given(TEXT, TEXT, TEXT)
def test_any_text_gets_a_location_of_one_short_line(kind, message, text):
    failure = Failure(test="t", type=kind, message=message, text=text)
    location = sign(failure).location
    assert location.splitlines() == [location]
    assert len(location) < 340
    assert "\x1b" not in headline(failure)


def test_the_corpus_of_failure_pairs(shared_data):
    folder = shared_data / "failures"
    signatures, redactor = {}, Redactor(["q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Y", "https://chat.test/in/box"])
    for path in folder.glob("*/*.xml"):
        for case in identify(read_junit([path.read_bytes()], path.name), Paths()).cases:
            failure = failures_of(case, retried=False)[0]
            assert sign(redactor.redact_failure(failure)) == sign(failure)
            signatures[f"{path.parent.name}/{path.name}", case.name] = sign(failure)
    right = {True: 0, False: 0}
    for pair in json.loads((folder / "pairs.json").read_text()):
        same = signatures[pair["a"], pair["test"]] == signatures[pair["b"], pair["test"]]
        right[pair["same"]] += same == pair["same"]
    assert right[True] >= 140
    assert right[False] >= 52
