"""What instrumented Python calls. Its source goes into each file, as one line.

It runs in the user's interpreter, which may be old, and imports nothing of Flakewarden.
"""

from __future__ import annotations

from contextlib import suppress

# Bound now, since tests may replace them.
from os import O_APPEND, O_CREAT, O_WRONLY, close, write
from os import open as open_file
from pathlib import Path
from typing import Any


class Wrong:
    """Is false, and equals nothing."""

    def __bool__(self) -> bool:
        return False


class Probe:
    def __init__(self, folder: str, path: str) -> None:
        self.ran, self.error = f"{folder}/ran", ""
        self.noted: dict[object, str] = {}
        self.forced: dict[int, bool] = {}
        with suppress(OSError):
            self.error = Path(folder, "error").read_text(encoding="utf-8")
            rows = map(str.split, Path(folder, "forced").read_text(encoding="utf-8").splitlines())
            self.forced = {int(site): value == "1" for site, value in rows}
        self.note("loaded", f" {path}")

    def note(self, site: object, value: str = "") -> None:
        if self.noted.get(site) != value:
            self.noted[site] = value
            with suppress(OSError):
                file = open_file(self.ran, O_WRONLY | O_APPEND | O_CREAT)
                write(file, f"{site}{value}\n".encode())
                close(file)

    def check(self, site: int, value: Any) -> Any:
        self.note(site)
        return Wrong() if site in self.forced else value

    def call(self, site: int) -> None:
        """Comes before an assertion that is a call."""
        self.note(site)
        if site in self.forced:
            raise AssertionError("forced by Flakewarden")

    def condition(self, site: int, value: Any) -> Any:
        # Anything else, such as an array or a query, may have no truth to ask for.
        self.note(site, " 1" if value is True else " 0" if value is False else "")
        return self.forced.get(site, value)

    def step(self, site: int) -> None:
        self.note(site)
        if site in self.forced:
            raise self.failure()

    def failure(self) -> BaseException:
        kinds: list[type[BaseException]] = [BaseException]
        for kind in kinds:
            if kind.__name__ == self.error:
                # What its constructor takes is unknown.
                with suppress(Exception):
                    return kind.__new__(kind, "forced by Flakewarden")
            kinds += type.__subclasses__(kind)
        return AssertionError("forced by Flakewarden")

    def entering(self, site: int) -> Item:
        self.step(site)
        return Item(False)

    def raising(self, site: int) -> Item:
        """Goes inside `raises`, where it can keep the exception from it."""
        self.note(site)
        return Item(site in self.forced)


class Item:
    """One more item for a `with` statement."""

    def __init__(self, swallows: bool) -> None:
        self.swallows = swallows

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> bool:
        return self.swallows

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, *_: object) -> bool:
        return self.swallows
