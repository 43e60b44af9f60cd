"""Writes a counterexample file for each test in which Hypothesis runs, and sets a replay's seed.

It runs in the user's Python.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Generator
from contextlib import ExitStack
from itertools import count
from json import dumps  # bound now, since tests may replace it
from pathlib import Path
from random import Random
from typing import Any

import pytest

FOLDER = Path(os.environ["FLAKEWARDEN_PROPERTIES"])
SEED = os.environ.get("FLAKEWARDEN_SEED")
END_CHARS = 250_000
NUMBERS = count()


class Watch:
    """Follows one test through Hypothesis's observability."""

    def __init__(self, item: Any) -> None:
        self.item = item
        self.started = bool(getattr(getattr(item, "obj", None), "is_hypothesis_test", False))
        self.examples = 0
        self.seed: int | None = None
        self.first: str | None = None
        self.shrunk: str | None = None

    def see(self, seen: Any) -> None:
        if seen.type != "test_case":
            return
        if seen.how_generated.startswith("minimal"):  # of several, the smallest comes last
            self.shrunk = self.arguments(seen.representation)
        elif self.first is None and seen.status != "gave_up":
            self.examples += 1
            if seen.status == "failed":
                self.first = self.arguments(seen.representation)

    def arguments(self, printed: str) -> str:
        """The generated ones, a line each, without the call around them or remarks on them."""
        printed = re.sub(r"""(?m)  # [^'"\n]*$""", "", printed)
        call = re.fullmatch(r"(?s)[^\n(]+\((\n.*?)\n\)(\nDraw .*)?", printed)
        if not call:  # the steps of a state machine
            return storable(printed)
        given = {"self", *getattr(self.item, "funcargs", ())}
        values = [value.strip() for value in re.split(r"\n    (?=\w+=)", call[1])]
        kept = [
            re.sub(r",$", "", value).replace("\n    ", "\n")
            for value in values
            if value and value.partition("=")[0] not in given and not value.endswith("=data(...),")
        ]
        return storable(("\n".join(kept) + (call[2] or "")).strip())

    def random_for(self, original: Any, test: Any, wrapped: Any) -> Any:
        """The generator for a test, whose seed is noted or set.

        Hypothesis tells its seed only when it cannot show a failing input.
        """
        from hypothesis import core

        self.started = True
        seeds = []

        def seeded(seed: Any = None) -> Random:
            seeds.append(seed)
            return Random(seed)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(core, "Random", seeded)
            random = original(test, wrapped)
        if SEED:  # even for a test that is derandomised, or has a seed of its own
            random = seeded(int(SEED))
        if self.first is None and seeds and type(seeds[-1]) is int and abs(seeds[-1]) < 10**120:
            self.seed = seeds[-1]
        return random

    def write(self) -> None:
        record = {
            "runner": "pytest",
            "file": str(getattr(self.item, "path", None) or self.item.fspath),
            "test": storable(self.item.nodeid.partition("::")[2]),
            "framework": "hypothesis",
            "version": sys.modules["hypothesis"].__version__,
            "examples": self.examples,
            "seed": self.seed,
            "first": self.first,
            "shrunk": self.shrunk,
        }
        (FOLDER / f"{os.getpid()}-{next(NUMBERS):09}.json").write_bytes(dumps(record).encode())


def storable(text: str) -> str:
    """The text, cut to size and safe to store.

    A cut may split a credential, so it goes in the middle, which is never uploaded.
    """
    ends = text[:END_CHARS] + text[END_CHARS:][-END_CHARS:]
    return ends.encode(errors="backslashreplace").decode()


def join(watch: Watch, stack: ExitStack) -> None:
    from hypothesis import core
    from hypothesis.internal import observability
    from hypothesis.internal.conjecture import providers

    patch = stack.enter_context(pytest.MonkeyPatch.context())
    stack.enter_context(observability.with_observability_callback(watch.see))
    patch.setattr(observability, "OBSERVABILITY_COLLECT_COVERAGE", False, raising=False)
    original, is_local = core.get_random_for_wrapped_test, vars(providers)["is_local_module_file"]
    patch.setattr(core, "get_random_for_wrapped_test", lambda *of: watch.random_for(original, *of))
    # Hypothesis draws on the constants of local modules. Ours would change what a seed gives.
    patch.setattr(
        providers,
        "is_local_module_file",
        lambda path: not Path(path).name.startswith("flakewarden_") and is_local(path),
    )
    if SEED:  # with this set, Hypothesis neither reads nor writes its example database
        patch.setattr(core, "global_force_seed", int(SEED))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: Any) -> Generator[None, Any, None]:
    observability = sys.modules.get("hypothesis.internal.observability")
    if not hasattr(observability, "with_observability_callback"):
        yield
        return
    watch = Watch(item)
    with ExitStack() as stack:
        join(watch, stack)
        outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    # A test that skips itself is no property with zero examples. One told to run none is.
    skipped = type(error).__name__ in ("Skipped", "SkipTest", "XFailed")
    if watch.started and (not skipped or "Hypothesis has been told" in str(error)):
        watch.write()
