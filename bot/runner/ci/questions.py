"""Answers the hooks that ask, while the command runs, whether failures are under leases.

A hook may ask while its folder of records has a file named `listening`. For its Nth question it
writes any rows that it has yet to record to RECORD.N.rows, beside its RECORD.jsonl, and then makes
the empty RECORD.N.ask. It waits for RECORD.N.yes or RECORD.N.no.

These are files so that they pass through tox and the like, and no credential has to. None is
renamed or deleted, and no sign is opened, since Windows refuses that while another process has it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.02
_END = b'{"end": true}\n'


@contextmanager
def answering(folder: Path, may_set_aside: Callable[[bytes], bool]) -> Iterator[None]:
    """`may_set_aside` is given the record as it would be if the framework ended now."""
    ended, sign = threading.Event(), folder / "listening"

    def listen() -> None:
        answered: set[Path] = set()
        try:
            while not ended.wait(_POLL_SECONDS):
                for question in set(folder.glob("*.ask")) - answered:
                    answered.add(question)
                    _answer(question, may_set_aside)
        finally:
            with suppress(OSError):
                sign.unlink()

    sign.touch()
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield
    finally:
        ended.set()
        listener.join()


def _answer(question: Path, may_set_aside: Callable[[bytes], bool]) -> None:
    recorded, _, _ = question.with_suffix("").with_suffix(".jsonl").read_bytes().rpartition(b"\n")
    rows = question.with_suffix(".rows")
    record = b"%s\n%s%s" % (recorded, rows.read_bytes() if rows.exists() else b"", _END)
    question.with_suffix(".yes" if may_set_aside(record) else ".no").touch()
