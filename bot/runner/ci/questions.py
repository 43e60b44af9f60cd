"""Answers the hooks that ask, while the command runs, whether failures are under leases.

A hook may ask while its folder of records has a file named `listening`. It puts RECORD.ask beside
its RECORD.jsonl, by a rename, with any rows that it has yet to record. It then waits for
RECORD.answer, which says yes or no, and deletes it. These are files so that they pass through tox
and the like, and no credential has to.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.02
_END = b'{"end": true}\n'


@contextmanager
def answering(folder: Path, may_set_aside: Callable[[bytes], bool]) -> Iterator[None]:
    """`may_set_aside` is given the record as it would be if the framework ended now."""
    ended, sign = threading.Event(), folder / "listening"

    def listen() -> None:
        try:
            while not ended.wait(_POLL_SECONDS):
                for question in folder.glob("*.ask"):
                    _answer(question, may_set_aside)
        finally:
            sign.unlink(missing_ok=True)

    sign.touch()
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield
    finally:
        ended.set()
        listener.join()


def _answer(question: Path, may_set_aside: Callable[[bytes], bool]) -> None:
    recorded, _, _ = question.with_suffix(".jsonl").read_bytes().rpartition(b"\n")
    record = b"%s\n%s%s" % (recorded, question.read_bytes(), _END)
    question.unlink()
    partial = question.with_suffix(".part")
    partial.write_text("yes" if may_set_aside(record) else "no")
    partial.replace(question.with_suffix(".answer"))
