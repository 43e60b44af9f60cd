"""The question stays out of a patch's reach: sealed paths change alone, and by people."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from flakewarden.checks.gate.approvals import Approval, Consent, People, consent
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.properties.seal import SEAL_PATH
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import Git, UnknownCommit


@dataclass(frozen=True)
class Drift:
    """What a pull request does to the sealed paths."""

    paths: tuple[str, ...] = ()
    problems: tuple[Reason, ...] = ()
    consent: Consent = field(default_factory=Consent)


def is_under(path: str, patterns: Iterable[str]) -> bool:
    """Whether one of the patterns covers the path.

    Brackets are common in file names, so each pattern is also taken literally.
    """
    return any(
        f"{path}/".startswith(f"{pattern}/")
        or fnmatchcase(f"{path}/", f"{pattern}/*")
        or fnmatchcase(f"{path}/", f"{pattern.replace('**/', '')}/*")
        for pattern in patterns
    )


def is_sealed(table: Properties, path: str) -> bool:
    patterns = (SEAL_PATH, table.corpus, table.seed_list, *table.paths, *table.sealed)
    # A file where a folder above them should be is a symlink, which would supply them all.
    return is_under(path, patterns) or any(one.startswith(f"{path}/") for one in patterns)


def mixed_change(table: Properties, paths: Iterable[str]) -> Reason | None:
    """Objects if sealed paths change together with others.

    Takes both names of a renamed file, as `Git.changes` gives them.
    """
    changed = sorted(paths)
    sealed = tuple(path for path in changed if is_sealed(table, path))
    others = tuple(path for path in changed if not is_sealed(table, path))
    return because("sealed-mixed", sealed=sealed, others=others) if sealed and others else None


def judge_drift(
    git: Git,
    table: Properties,
    start: str,
    head: str,
    people: People,
    *,
    author_is_bot: bool,
    allow_own: bool,
) -> Drift:
    """Judges what a pull request does to the sealed paths.

    `start` is where the head left its base, and `table` is the base's.
    """
    changed = [change.path for change in git.changes(start, head)]
    sealed = tuple(sorted(path for path in changed if is_sealed(table, path)))
    if not sealed:
        return Drift()
    if mixed := mixed_change(table, changed):
        return Drift(sealed, (mixed,))
    authors = {commit.author or "" for commit in git.commits(start, head) if not commit.parents[1:]}
    bots = tuple(sorted(login for login in authors if login.endswith("[bot]")))
    if author_is_bot or bots:
        return Drift(sealed, (because("drift-by-bot", sealed=sealed, bots=bots),))

    def is_current(approval: Approval) -> bool:
        if approval.head is None:
            return False
        try:
            return {one.path for one in git.changes(approval.head, head)}.isdisjoint(sealed)
        except UnknownCommit:
            return False

    given = consent(people, is_current, maintainer=False, allow_own=allow_own)
    waiting = because("drift-unapproved", sealed=sealed, refused=given.refused)
    return Drift(sealed, () if given.by else (waiting,), given)
