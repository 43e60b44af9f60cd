"""Events that share a commit."""

import threading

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


def behind_a_commit(disk, *keys):
    intake = Intake(disk)
    first = intake.submit(None, "first")
    disk.busy.wait()
    return intake, [first, *(intake.submit(None, key) for key in keys)]


def test_events_that_wait_share_a_commit_and_none_is_done_before_it():
    intake, futures = behind_a_commit(disk := Disk(), "a", "given up", "b")
    assert not any(future.done() for future in futures)
    futures[2].cancel()
    disk.free.set()
    intake.close()
    assert disk.commits == [["first"], ["a", "b"]]
    assert futures[1].result() is futures[3].result() is None


def test_a_commit_that_fails_fails_each_of_its_events_and_no_other():
    intake, (first, *shared) = behind_a_commit(disk := Disk(refused="b"), "a", "b")
    disk.free.set()
    for future in shared:
        with pytest.raises(OSError, match="full"):
            future.result()
    assert first.result() is intake.submit(None, "c").result() is None
    intake.close()
