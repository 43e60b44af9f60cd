"""Events that share a commit."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from flakewarden.bot.queue.intake import Intake


class Disk:
    """Holds its first commit until it is let go."""

    def __init__(self, refused=None):
        self.commits, self.refused = [], refused
        self.busy, self.free = threading.Event(), threading.Event()

    def __call__(self, keyed):
        keys = [key for _, key in keyed]
        self.busy.set()
        self.free.wait()
        if self.refused in keys:
            raise OSError("the disk is full")
        self.commits.append(keys)


async def behind_a_commit(disk, *keys):
    intake = Intake(disk)
    first = intake.submit(None, "first")
    await asyncio.to_thread(disk.busy.wait)
    return intake, [first, *(intake.submit(None, key) for key in keys)]


async def test_events_that_wait_share_a_commit_and_none_is_done_before_it():
    intake, (first, a, given_up, b) = await behind_a_commit(disk := Disk(), "a", "given up", "b")
    assert not any(future.done() for future in (first, a, given_up, b))
    first.cancel()
    given_up.cancel()
    disk.free.set()
    assert await asyncio.gather(a, b) == [None, None]
    assert disk.commits == [["first"], ["a", "b"]]
    intake.close()


async def test_a_commit_that_fails_fails_each_of_its_events_and_no_other():
    intake, (first, *shared) = await behind_a_commit(disk := Disk(refused="b"), "a", "b")
    disk.free.set()
    for future in shared:
        with pytest.raises(OSError, match="full"):
            await future
    assert await first is await intake.submit(None, "c") is None
    intake.close()


@pytest.mark.parametrize(("senders", "pauses"), [(2, 0), (32, 1)])
async def test_work_makes_way_only_for_a_crowd(senders, pauses, monkeypatch):
    slept = []
    clock = SimpleNamespace(monotonic=lambda: 0, sleep=slept.append)
    monkeypatch.setattr("flakewarden.bot.queue.intake.time", clock)
    intake = Intake(lambda keyed: None)
    await asyncio.gather(*(intake.submit(None, str(number)) for number in range(senders)))
    intake.make_way()
    clock.monotonic = lambda: 1
    intake.make_way()
    assert len(slept) == pauses
    intake.close()
