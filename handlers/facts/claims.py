"""The claims that pull requests brought to a branch. A fix may merge before it is proven."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flakewarden.checks.fixes.declared import DeclaredFix, declarations
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.warden import Warden


def merged_claims(warden: Warden, numbers: Sequence[int]) -> Iterator[DeclaredFix]:
    """The claims of these pull requests, in their order, as each had them when it merged."""
    git, states = warden.remote, warden.pulls.some(numbers)
    for state in sorted(states, key=lambda one: numbers.index(one.pull.number)):
        with suppress(UnknownCommit):
            yield from declarations(
                git,
                [git.commit(commit) for commit in state.claims],
                description=state.pull.body,
                start=state.start,
                head=state.pull.head,
                resolve=git.resolve,
            ).fixes
