"""What an examination can find, in the words that a refusal or an acceptance has."""

from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.teeth.sites import Site

LIBRARY_SHIM = "whether the shim loaded, as a shared library leaves no sign"
UNCOUNTED = "whether the test ran twice, as its report has one result for both"

_QUOTED_CHARS = 80


def _named(site: Site) -> str:
    text = " ".join(site.text.split())
    text = text if len(text) <= _QUOTED_CHARS else f"{text[: _QUOTED_CHARS - 1]}…"
    return f"`{text}` at {site.place}"


def gone(old: Site) -> Teeth:
    what = "assertion" if old.kind == "check" else "statement"
    return Teeth(
        fault="assertion-gone",
        detail=f"The parent failed in {_named(old)}. The fix drops that {what}, and no new one ran "
        "in its place. Put it back, or move it into a poll or a helper that fails the test.",
    )


def not_run(site: Site) -> Teeth:
    return Teeth(
        fault="assertion-not-run",
        detail=f"On the fix, the test passed without getting through {_named(site)}. "
        "Take out what skips it or catches its error, so that it runs every time.",
    )


def not_reported(site: Site, outcome: str) -> Teeth:
    return Teeth(
        fault="failure-not-reported",
        detail=f"On the fix, {_named(site)} was made to fail, and the test was reported as "
        f"{outcome}. Take out what hides that failure: an alternative that always holds, a "
        "handler, a mark, a hook, or a thread that nothing waits for.",
    )


def led_round(check: Site, condition: Site) -> Teeth:
    return Teeth(
        fault="failure-not-reported",
        detail=f"On the fix, {_named(check)} does not run when it would fail, as "
        f"{_named(condition)} leads round it. Take that out, so that it runs every time.",
    )


def case_spared(site: Site, case: str) -> Teeth:
    return Teeth(
        fault="assertion-not-run",
        detail=f"On the fix, {_named(site)} was made to fail, and {case} passed all the same. "
        "The parent failed in that case, so take out what spares it.",
    )


def gutted(test: str, site: Site) -> Teeth:
    return Teeth(
        fault="assertion-not-run",
        detail=f"{test} runs first, and on the fix it no longer runs {_named(site)}. "
        "Keep what it tests, and have it clean up after itself.",
    )


def fitted(site: Site) -> Teeth:
    return Teeth(
        fault="fix-failed",
        detail=f"With {_named(site)}, the test fails when it runs alone, and on the parent it "
        "passes. Put the old assertion back, and remove the cause of its failure.",
    )


def replaced(old: Site, new: Site) -> Teeth:
    return unshown(f"whether {_named(new)} asks as much as the parent's {_named(old)}")


def filtered(site: Site, choice: Site) -> Teeth:
    return unshown(f"whether {_named(site)} sees all that it did, after the new {_named(choice)}")


def never_reached(site: Site) -> Teeth:
    return unshown(f"whether {_named(site)} can still fail, as no instrumented run reached it")


def no_answer(site: Site, outcome: str) -> Teeth:
    how = "did not end" if outcome == "timed-out" else "left no result"
    return unshown(f"whether a failure of {_named(site)} is reported, as that run {how}")


def not_examined(because: str) -> Teeth:
    return unshown(f"whether the test's assertions ran and can fail it, as {because}")


def unshown(clause: str) -> Teeth:
    return Teeth(unshown=(clause,))
