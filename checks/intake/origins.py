"""Works out whom a run speaks for: from the workflow run that made it, not from what it says.

A CI job can write any commit, tree, branch or pull request into its upload. So a run is stored
where its witness alone puts it, and takes the place that it names once GitHub has borne that out.
"""

import re
from dataclasses import dataclass, replace
from hashlib import sha1
from typing import Protocol

from flakewarden.checks.repository.git import Commit, Git, UnknownCommit, contains
from flakewarden.checks.repository.github import Pull, WorkflowRun
from flakewarden.checks.runs.upload import QUEUE_BRANCH, CiJob, Origin

_PULL_REF = re.compile(r"refs/pull/(\d{1,9})/(?:merge|head)")
# It is started by the base branch's commit, and may check out a stranger's code.
_BESIDE_A_PULL = "pull_request_target"


class Refs(Protocol):
    """A repository's branches and pull requests."""

    @property
    def default_branch(self) -> str: ...

    def tip(self, branch: str) -> str | None: ...

    def pulls_holding(self, commit: str, named: int | None) -> list[Pull]:
        """The pull requests that have held the commit. `named` may be too new to be on record."""


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a run belongs: the commit and tree that it tested, and its branch or pull request."""

    commit: str
    tree: str
    origin: Origin
    fork: bool = False


@dataclass(frozen=True, kw_only=True)
class Witness:
    """What GitHub says of a workflow run: in an OIDC token, or as the holder of an artifact."""

    run: int
    attempt: int
    workflow: str
    event: str
    commit: str  # a pull request's token names the test merge, and its run the head
    is_test_merge: bool = False
    branch: str | None = None  # on a pull request, its own
    pull: int | None = None
    target: str | None = None
    fork: bool = False

    @classmethod
    def of_run(cls, run: WorkflowRun) -> "Witness":
        seen = cls(
            run=run.id,
            attempt=run.attempt,
            workflow=run.workflow,
            event=run.event,
            commit=run.head,
            fork=run.fork,
        )
        return seen.at(f"refs/heads/{run.branch}" if run.branch else "", run.branch or "", "")

    def at(self, ref: str, head_ref: str, base_ref: str) -> "Witness":
        """This witness, with the branch or the pull request that a token's refs name."""
        if self.is_for_a_pull:
            pull = _PULL_REF.fullmatch(ref)
            merge = bool(pull) and ref.endswith("/merge")
            seen = replace(self, branch=head_ref or None, target=base_ref or None)
            return replace(seen, pull=int(pull[1]) if pull else None, is_test_merge=merge)
        if queued := QUEUE_BRANCH.fullmatch(ref):
            return replace(self, pull=int(queued[2]), target=queued[1])
        branch = ref.removeprefix("refs/heads/")
        return replace(self, branch=branch if branch != ref else None)

    @property
    def is_for_a_pull(self) -> bool:
        return self.event.startswith("pull_request") or self.fork or self.pull is not None

    def job(self, said: CiJob, repository_url: str) -> CiJob:
        """The CI job that an upload describes, corrected by what GitHub says of it.

        An artifact outlives a re-run of the failed jobs, so it may be of an earlier attempt.
        """
        attempt, run = min(said.attempt, self.attempt), f"{repository_url}/actions/runs/{self.run}/"
        url = said.url if said.url.startswith(f"{run}job/") else f"{run}attempts/{attempt}"
        return replace(said, run=str(self.run), attempt=attempt, workflow=self.workflow, url=url)

    def denies(self, said: Origin) -> bool:
        """Whether the upload names a branch or a pull request that this run cannot be for."""
        if self.is_for_a_pull:
            return bool(said.branch) or self.pull not in (None, said.pull)
        return self.event == "push" and bool(said.pull or said.branch not in (None, self.branch))


def unconfirmed_place(said: Place, witness: Witness) -> Place:
    """The place at which a run waits, where it bears on no other run.

    Its ids are made up, and only the re-runs of this workflow run share them.
    """
    seen = f"{witness.commit} {witness.pull} {witness.fork} {said.tree}"
    alone = sha1(seen.encode(), usedforsecurity=False).hexdigest()
    origin = Origin(head=alone, pull=witness.pull, target=witness.target)
    return Place(commit=witness.commit, tree=alone, origin=origin, fork=witness.fork)


def confirmed_place(git: Git, refs: Refs, said: Place, witness: Witness) -> Place:
    """As much of the place that an upload gave as GitHub bears out; else the unconfirmed one."""
    own, found = _commit(git, witness.commit), None
    if witness.event == _BESIDE_A_PULL:
        found = _checked_out(git, refs, said, witness)
    elif own and witness.is_for_a_pull:
        found = _on_a_pull(git, refs, said, witness, own)
    elif own and own.id in (said.commit, said.origin.head):
        branch = witness.branch if said.commit == own.id else None
        found = _tested(said, [own], witness, Origin(head=own.id, branch=branch))
    # The default branch's own workflow files may check out what they like. A push says what to.
    elif witness.branch == refs.default_branch and witness.event != "push" and not witness.fork:
        found = _checked_out(git, refs, said, witness)
    return found or unconfirmed_place(said, witness)


def _on_a_pull(git: Git, refs: Refs, said: Place, witness: Witness, own: Commit) -> Place:
    is_merge = witness.is_test_merge and len(own.parents) == 2 and said.origin.head != own.id
    head = git.commit(own.parents[1]) if is_merge else own
    merge = own if is_merge else _test_merge(git, said.commit, head.id)
    origin = Origin(head=head.id, pull=witness.pull, target=witness.target)
    if witness.pull is None and (pull := _pull_of(refs, head.id, said, witness)):
        origin = replace(origin, pull=pull.number, target=pull.target)
    if merge and said.commit != head.id:
        origin = replace(origin, base=merge.parents[0])
    elif witness.pull and not witness.event.startswith("pull_request"):  # in a merge queue
        origin = replace(origin, base=said.origin.base)
    return _tested(said, [one for one in (merge, head) if one], witness, origin)


def _pull_of(refs: Refs, head: str, said: Place, witness: Witness) -> Pull | None:
    """The pull request that a run was for.

    Anyone can open a pull request with the head of an older one, so the newest is the run's.
    """
    named = said.origin.pull
    theirs = [one for one in refs.pulls_holding(head, named) if one.branch == witness.branch]
    # The token of a run beside a pull request does not say whether that is a fork's.
    theirs = [one for one in theirs if one.fork == witness.fork or witness.event == _BESIDE_A_PULL]
    is_named = [one for one in theirs if one.number == named and one.state == "open"]
    return max(is_named or theirs, key=lambda one: one.number, default=None)


def _checked_out(git: Git, refs: Refs, said: Place, witness: Witness) -> Place | None:
    """The place of a CI job that may test another commit than the one that started it."""
    if (head := _commit(git, said.origin.head)) is None:
        return None
    merge, named = _test_merge(git, said.commit, head.id), said.origin
    tested = [one for one in (merge, head) if one]
    if witness.event == _BESIDE_A_PULL:
        pull = _pull_of(refs, head.id, said, witness)
    else:
        holding = refs.pulls_holding(head.id, named.pull) if named.pull else ()
        pull = next((one for one in holding if one.number == named.pull), None)
    if pull:
        base = merge.parents[0] if merge else None
        origin = Origin(head=head.id, base=base, pull=pull.number, target=pull.target)
        return replace(_tested(said, tested, witness, origin), fork=pull.fork)
    if witness.event == _BESIDE_A_PULL:
        return None
    tip = refs.tip(named.branch) if named.branch and not merge else None
    branch = named.branch if tip and contains(git, tip, head.id) else None
    return _tested(said, tested, witness, Origin(head=head.id, branch=branch))


def _tested(said: Place, allowed: list[Commit], witness: Witness, origin: Origin) -> Place:
    """The place at the allowed commit whose tree was tested.

    A tree that is none of these commits' was made in the CI job, or is someone else's.
    """
    same = [one for one in allowed if one.tree == said.tree]
    if commit := next((one for one in same if one.id == said.commit), same[0] if same else None):
        return Place(commit=commit.id, tree=commit.tree, origin=origin, fork=witness.fork)
    return replace(unconfirmed_place(said, witness), origin=origin)


def _test_merge(git: Git, commit: str, head: str) -> Commit | None:
    found = _commit(git, commit) if commit != head else None
    return found if found and found.parents[1:] == (head,) else None


def _commit(git: Git, commit: str) -> Commit | None:
    try:
        return git.commit(commit)
    except UnknownCommit:
        return None
