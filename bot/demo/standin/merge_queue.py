"""The merge queue: a branch for each entry, stacked on the entries ahead of it."""

from flakewarden.bot.demo.standin.history import Conflict
from flakewarden.bot.demo.standin.pulls import Pulls
from flakewarden.bot.demo.standin.records import Group, Json, Method, Pull, Refusal
from flakewarden.bot.demo.standin.shapes.accounts import emit
from flakewarden.bot.demo.standin.shapes.commits import simple_commit
from flakewarden.bot.demo.standin.state import MAINTAINER, State, locked

QUEUE_BOT = "github-merge-queue[bot]"


def merge_group(repo: State, group: Group) -> Json:
    return {
        "head_sha": group.head,
        "head_ref": f"refs/heads/{group.branch}",
        "base_sha": group.base_sha,
        "base_ref": f"refs/heads/{group.pull.base}",
        "head_commit": simple_commit(repo, group.head),
    }


class MergeQueue(Pulls):
    """The layer of a repository's driver that queues pull requests and lands them."""

    @locked
    def enqueue(self, which: Pull | int, method: Method = "merge", by: str = MAINTAINER) -> Group:
        group = self._stack(self.pull(which), method)
        self._announce(group.pull, "enqueued", by)
        return group

    @locked
    def dequeue(self, which: Group | Pull | int, by: str = MAINTAINER) -> None:
        """Takes an entry out. Those behind it are built again: find their new groups in `queue`."""
        pull = which.pull if isinstance(which, Group) else self.pull(which)
        line = self._line(pull.base)
        leaving, *behind = line[[group.pull for group in line].index(pull) :]
        self._destroy(leaving, "dequeued")
        self._announce(pull, "dequeued", by, reason="MANUAL")
        for group in behind:
            self._destroy(group, "invalidated")
        for group in behind:
            try:
                self._stack(group.pull, group.method)
            except Conflict:
                self._announce(group.pull, "dequeued", QUEUE_BOT, reason="MERGE_CONFLICT")

    @locked
    def land(self, group: Group) -> str:
        """Moves the base to the group's commit, which merges the entries ahead of it too."""
        line = self._line(group.pull.base)
        if group not in line or line[0].base_sha != self.tips[group.pull.base]:
            raise Refusal(409, f"{group.branch} has left the queue, or its base has moved")
        self.push(group.pull.base, group.head, QUEUE_BOT)
        for landed in line[: line.index(group) + 1]:
            self._mark_merged(landed.pull, landed.base_sha, landed.head, QUEUE_BOT)
            self._destroy(landed, "merged")
        return group.head

    def _line(self, base: str) -> list[Group]:
        return [group for group in self.queue if group.pull.base == base]

    def _stack(self, pull: Pull, method: Method) -> Group:
        ahead = self._line(pull.base)
        onto = ahead[-1].head if ahead else self.tips[pull.base]
        branch = f"gh-readonly-queue/{pull.base}/pr-{pull.number}-{onto}"
        group = Group(pull, method, branch, onto, self._landing(pull, onto, method, pull.author))
        self.queue.append(group)
        self.push(branch, group.head, QUEUE_BOT)
        shape = merge_group(self, group)
        emit(self, "merge_group", QUEUE_BOT, action="checks_requested", merge_group=shape)
        return group

    def _destroy(self, group: Group, reason: str) -> None:
        self.queue.remove(group)
        shape = merge_group(self, group)
        emit(self, "merge_group", QUEUE_BOT, action="destroyed", reason=reason, merge_group=shape)
        self.push(group.branch, None, QUEUE_BOT)
