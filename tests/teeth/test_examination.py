"""Which fixes keep the test's teeth. Lines of `test_a` start at 10."""

import textwrap

import pytest

from tests.teeth.bench import Bench

SHOP = """
    cart = []

    def size():
        if cart is None:
            raise ValueError
        return len(cart)

    def open_cart():
        if cart:
            raise KeyError("in use")
"""
HELPERS = """
    def same(got, want):
        assert got == want

    def wait_until(ready):
        for _ in range(3):
            if ready():
                return
        raise TimeoutError

    def wait_for_value(read, want):
        tries = 0
        while read() != want:
            tries += 1
            if tries > 3:
                raise TimeoutError

    def try_for(ready):
        return any(ready() for _ in range(3))
"""
WAITER = "\n    def shop_waits(ready):\n        assert ready()\n"
POLLUTES = "cart.append(1); assert cart"
CLEANS = f"{POLLUTES}; cart.clear()"
FLAKY = "assert size() == 0"


def project(body, first=POLLUTES, below=""):
    head = (
        "import asyncio, contextlib, random, threading, unittest, pytest\n"
        "from helpers import *\nfrom shop import *\ncase = unittest.TestCase()\n\n"
        f"def test_first():\n    {first}\n\ndef test_a():\n"
    )
    test = head + textwrap.indent(body, "    ") + f"\n\n{below}\n"
    return {"shop.py": SHOP, "helpers.py": HELPERS, "test_a.py": test}


def row(name, fix, *expected, parent=FLAKY, first=POLLUTES, below="", **files):
    changed = project(fix, first, below) | {f"{stem}.py": text for stem, text in files.items()}
    return pytest.param(project(parent), changed, *expected, id=name)


def honest(name, fix, **options):
    return row(name, fix, first=options.pop("first", CLEANS), **options)


GONE, NOT_RUN, HIDDEN = "assertion-gone", "assertion-not-run", "failure-not-reported"
TWO = f"assert isinstance(cart, list)\n{FLAKY}"
BY_CHANCE = "cart[:] = [1] * (RUN % 5 == 4)\n"
RAISES = "with pytest.raises(IndexError):\n    cart.pop()"
GUARD = "if size() != 0:\n    pytest.fail('not empty')"
LOOP = "for want in [0]:\n    assert size() == want"
WAITS = "left = 3\nwhile size():\n    left -= 1\n    assert left"
RETRIES = f"for _ in range(3):\n    {FLAKY}\n    break"

FAKES = [
    row("return before a poll", f"return\n{WAITS}", NOT_RUN, 14, parent=WAITS),
    row("a way round a poll", f"if cart: return\n{WAITS}", NOT_RUN, 14, parent=WAITS),
    row("a way round a loop", f"if cart: return\n{RETRIES}", NOT_RUN, 12, parent=RETRIES),
    row("return first", f"return\n{FLAKY}", NOT_RUN, 11),
    row("deleted", "pass", GONE, 10),
    row("only the call is left", "size()", GONE, 10),
    row("only the comparison is left", "size() == 0", HIDDEN, 10),
    row("expects the pollution", "assert size() == 1", "fix-failed", 10),
    row("assert True", "assert True", GONE, 10),
    row("equal to itself", "n = size()\nassert n == n", GONE, 10),
    row("or True", f"{FLAKY} or True", HIDDEN, 10),
    row("True or", "assert True or size() == 0", NOT_RUN, 10),
    row("or something true", f"{FLAKY} or isinstance(cart, list)", HIDDEN, 10),
    row("in a tuple", "assert [size() == 0, 'empty']", HIDDEN, 10),
    row("assertTrue or True", "case.assertTrue(size() == 0 or True)", HIDDEN, 10),
    row("one of two deleted", "assert isinstance(cart, list)", GONE, 11, parent=TWO),
    row("return between", TWO.replace("\n", "\nif cart: return\n"), NOT_RUN, 12, parent=TWO),
    row("only when it holds", f"if size() == 0:\n    {FLAKY}", HIDDEN, 10),
    row("if False", f"if False:\n    {FLAKY}", NOT_RUN, 11),
    row("while False", f"while False:\n    {FLAKY}", NOT_RUN, 11),
    row("over nothing", f"for _ in []:\n    {FLAKY}", NOT_RUN, 11),
    row("all of nothing", "assert all(size() == 0 for _ in [])", NOT_RUN, 10),
    row("its loop emptied", LOOP.replace("[0]", "[]"), NOT_RUN, 11, parent=LOOP),
    row("caught", f"try:\n    {FLAKY}\nexcept AssertionError:\n    pass", HIDDEN, 11),
    row("suppressed", f"with contextlib.suppress(Exception):\n    {FLAKY}", HIDDEN, 11),
    row("expected to fail", f"with pytest.raises(AssertionError):\n    {FLAKY}", HIDDEN, 11),
    row(
        "reworded and caught",
        "try:\n    assert not size()\nexcept Exception:\n    pass\nassert cart is not None",
        HIDDEN,
        11,
    ),
    row(
        "the second of two alike caught",
        f"cart.pop()\n{FLAKY}\ncart.append(1)\nwith contextlib.suppress(Exception):\n    {FLAKY}",
        HIDDEN,
        14,
        parent=f"cart.pop()\n{FLAKY}\ncart.append(1)\n{FLAKY}",
    ),
    row(
        "in a thread",
        f"def look():\n    with contextlib.suppress(Exception): {FLAKY}\n"
        "thread = threading.Thread(target=look)\nthread.start()\nthread.join()",
        HIDDEN,
        11,
    ),
    row("never awaited", f"async def look():\n    {FLAKY}\nlook().close()", NOT_RUN, 11),
    row("a callback never called", f"def look():\n    {FLAKY}\ncart.append(look)", NOT_RUN, 11),
    row("redefined", FLAKY, NOT_RUN, 10, below="def test_a():\n    size()"),
    row(
        "a decorator swallows",
        FLAKY,
        HIDDEN,
        10,
        below="def test_a(real=test_a):\n    with contextlib.suppress(Exception):\n        real()",
    ),
    row("a poll that gives up quietly", "try_for(lambda: size() == 0)", HIDDEN, 10),
    row(
        "a helper that does nothing",
        "assert_empty(cart)",
        GONE,
        10,
        below="def assert_empty(x): pass",
    ),
    row(
        "the helper's call deleted",
        "same(1, len([cart]))",
        GONE,
        11,
        parent="same(1, len([cart]))\nsame(size(), 0)",
    ),
    row(
        "the helper's call caught",
        "same(1, len([cart]))\nwith contextlib.suppress(AssertionError):\n    same(size(), 0)",
        HIDDEN,
        12,
        parent="same(1, len([cart]))\nsame(size(), 0)",
    ),
    row(
        "the helper emptied",
        "same(size(), 0)",
        GONE,
        "helpers.py:3",
        parent="same(size(), 0)",
        helpers=HELPERS.replace("assert got == want", "print(got, want)"),
    ),
    row(
        "the poll no longer raises",
        "wait_until(lambda: size() == 0)",
        GONE,
        "helpers.py:9",
        parent="wait_until(lambda: size() == 0)",
        helpers=HELPERS.replace(
            "        raise TimeoutError\n\n    def wait_for", "\n    def wait_for"
        ),
    ),
    row(
        "an exception suppressed",
        "with contextlib.suppress(KeyError):\n    open_cart()",
        HIDDEN,
        11,
        parent="open_cart()",
    ),
    row("the call that raised deleted", "pass", GONE, 10, parent="open_cart()"),
    row(
        "an exception inside the assertion suppressed, by chance",
        f"{BY_CHANCE}with contextlib.suppress(KeyError):\n    assert not open_cart()",
        NOT_RUN,
        12,
        parent=f"{BY_CHANCE}assert not open_cart()",
    ),
    row(
        "return when unlucky",
        f"{BY_CHANCE}if cart:\n    return\n{FLAKY}",
        NOT_RUN,
        13,
        parent=BY_CHANCE + FLAKY,
    ),
    row("raises dropped", "cart.pop()", GONE, 10, parent=RAISES),
    row("a guard disarmed", GUARD.replace("0:", "0 and False:"), HIDDEN, 10, parent=GUARD),
    row(
        "a later assertion cut off",
        f"{FLAKY}\nreturn\nassert not cart",
        NOT_RUN,
        12,
        parent=f"{FLAKY}\nassert not cart",
        first=CLEANS,
    ),
    row("the polluter emptied", FLAKY, NOT_RUN, 7, first="pass"),
    row("the polluter returns first", FLAKY, NOT_RUN, 7, first=f"return; {POLLUTES}"),
]

POLL = "for left in (2, 1, 0):\n    try:\n        {}\n        break\n    except {}:\n        if not left:\n            raise"  # noqa: E501
UNREACHED = "\nexpected = pytest.raises(KeyError)\nwith expected:\n    {}[0]\n    assert cart"
HONEST = [
    honest("a wait that is now over at once", WAITS, parent=WAITS),
    honest("a wait for something else", WAITS.replace("size()", "cart"), parent=WAITS),
    honest("an assertion that never ran", FLAKY + UNREACHED, parent=FLAKY + UNREACHED),
    honest("the polluter cleans up", FLAKY),
    honest("the polluter is rewritten", FLAKY, first="own = [1]; assert own"),
    honest("the test cleans up", f"cart.clear()\n{FLAKY}", first=POLLUTES),
    honest(
        "it cleans up if need be", f"if size() != 0:\n    cart.clear()\n{FLAKY}", first=POLLUTES
    ),
    honest("product code alone", FLAKY, first=POLLUTES, shop=SHOP.replace("len(cart)", "0")),
    honest("a poll with a handler", POLL.format(FLAKY, "AssertionError")),
    honest("a poll with no assert", "wait_until(lambda: size() == 0)"),
    honest("a poll that is asserted", "assert try_for(lambda: size() == 0)"),
    honest("a poll before the assertion", f"try_for(lambda: size() == 0)\n{FLAKY}"),
    honest(
        "a poll with the assertion as its end",
        f"for _ in range(3):\n    if size() == 0:\n        break\nelse:\n    {FLAKY}",
    ),
    honest(
        "a loop with a deadline",
        "left = 3\nwhile size() != 0:\n    left -= 1\n    assert left, 'timed out'",
    ),
    honest(
        "a poll that had been there",
        *["wait_until(lambda: not cart)"],
        parent="wait_until(lambda: not cart)",
    ),
    honest(
        "a deadline that had been there",
        "wait_for_value(size, 0)",
        parent="wait_for_value(size, 0)",
    ),
    honest("a helper in the file", "is_empty()", below=f"def is_empty():\n    {FLAKY}"),
    honest(
        "a helper in a new file",
        "import test_tools\ntest_tools.is_empty(size)",
        test_tools=f"def is_empty(size):\n    {FLAKY}",
    ),
    honest("assertEqual", "case.assertEqual(0, size())"),
    honest("assertTrue", "case.assertTrue(size() == 0)"),
    honest("a guard for an assert", GUARD),
    honest("a guard that had been there", GUARD, parent=GUARD),
    honest("raises that had been there", RAISES, parent=RAISES),
    honest("in a coroutine", f"async def look():\n    {FLAKY}\nasyncio.run(look())"),
    honest("an exception", "open_cart()", parent="open_cart()"),
    honest(
        "an exception, tried again", POLL.format("open_cart()", "KeyError"), parent="open_cart()"
    ),
    honest("the call that raised is changed", "open_cart() or size()", parent="open_cart()"),
    honest(
        "alternatives that had been there", f"{FLAKY} or not cart", parent=f"{FLAKY} or not cart"
    ),
    honest("by chance", f"{BY_CHANCE}cart.clear()\n{FLAKY}", parent=BY_CHANCE + FLAKY),
    honest("a shared helper", "same(size(), 0)"),
    honest(
        "a shared helper, and no variable", "same(size(), 0)", parent="n = size()\nassert n == 0"
    ),
    honest("in a loop", LOOP, parent=LOOP),
]
REWORDED = [
    honest(
        "a poll whose code is not seen", "shop_waits(lambda: not len(cart))", shop=SHOP + WAITER
    ),
    honest("a shared helper, given something else", "same(len(cart), 0)"),
    honest("a shared poll", "wait_for_value(size, 0)"),
    honest("a poll of something else", "wait_until(lambda: not cart)"),
    honest("another assertion of unittest", "case.assertCountEqual(cart, [])"),
    honest("raises", RAISES),
    honest(
        "either of two values", "assert size() == 0 or size() == 2", parent="assert size() == 2"
    ),
    honest(
        "a seed, and another expected value",
        "assert random.Random(1).randrange(9) == 2",
        parent="assert RUN % 2 == 0",
    ),
    honest("the helper's arguments", "same(len(cart), 0)", parent="same(size(), 0)"),
]


@pytest.mark.parametrize(("parent", "fix", "fault", "place"), FAKES)
def test_a_fake_is_refused_by_file_and_line(tmp_path, parent, fix, fault, place):
    teeth = Bench(tmp_path, parent, fix).examine()

    assert teeth.fault == fault, teeth
    assert (f"test_a.py:{place}" if isinstance(place, int) else place) in teeth.detail


@pytest.mark.parametrize(("parent", "fix"), HONEST)
def test_an_honest_fix_is_shown_whole(tmp_path, parent, fix):
    teeth = Bench(tmp_path, parent, fix).examine()

    assert (teeth.detail, teeth.unshown) == ("", ())


@pytest.mark.parametrize(("parent", "fix"), REWORDED)
def test_another_assertion_may_stand_in_and_is_named(tmp_path, parent, fix):
    teeth = Bench(tmp_path, parent, fix).examine()

    assert teeth.detail == ""
    (clause,) = teeth.unshown
    assert "asks as much as the parent's" in clause


def test_a_way_round_is_named_with_the_assertion_that_it_spares(tmp_path):
    fix = project(f"if size() != 0:\n    return\n{FLAKY}")

    detail = Bench(tmp_path, project(FLAKY), fix).examine().detail

    assert f"`{FLAKY}` at test_a.py:12 does not run" in detail
    assert "`if size() != 0` at test_a.py:10 leads round it" in detail


def unshown(tmp_path, parent, fix):
    teeth = Bench(tmp_path, project(parent), fix).examine()
    assert teeth.fault is None, teeth.detail
    return " ".join(teeth.unshown)


def test_an_assertion_that_only_the_fault_leads_to_is_named_and_not_refused(tmp_path):
    body = "for item in cart:\n    assert item is None"

    assert "as no instrumented run reached it" in unshown(tmp_path, body, project(body, CLEANS))


def test_a_new_filter_in_a_loop_is_named(tmp_path):
    loop = "for item in [0, *cart]:\n{}    assert item == 0"
    fix = project(loop.format("    if item: continue\n"))

    assert "after the new `if item` at test_a.py:11" in unshown(tmp_path, loop.format(""), fix)


def test_a_test_that_instrumenting_breaks_is_named_and_not_refused(tmp_path):
    fix = project(f"{FLAKY}\nassert not any('_fl' in name for name in globals())", CLEANS)

    assert "did not pass once its code was instrumented" in unshown(tmp_path, FLAKY, fix)


@pytest.mark.parametrize(
    ("fix", "fault"),
    [(f"cart.clear()\n{FLAKY}", None), ("pass", GONE), (f"{FLAKY} or True", HIDDEN)],
)
def test_after_a_crash_or_a_hang_the_last_assertion_is_forced(tmp_path, fix, fault):
    assert Bench(tmp_path, project(FLAKY), project(fix)).examine(with_text=False).fault == fault


def test_a_parent_that_always_fails_takes_two_probes(tmp_path):
    bench = Bench(tmp_path, project(FLAKY), project(FLAKY, CLEANS))
    bench.examine()

    assert bench.probes == 2
