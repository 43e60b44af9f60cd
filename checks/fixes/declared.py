"""The fixes and moves that a pull request or a push declares."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from flakewarden.checks.attempts import Blobs
from flakewarden.checks.fixes.presence import compare_blobs, has_form
from flakewarden.checks.identity.trailers import Claim, Move, read_claims
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import Commit, Git, contains
from flakewarden.checks.semantic import Comparison


@dataclass(frozen=True, kw_only=True)
class DeclaredFix:
    """A well-formed claim, pinned to bytes. Amending or rebasing its commit leaves `causes` be."""

    test: str
    mechanism: str
    parent: str
    fix: str
    causes: tuple[Blobs, ...]
    refusal: Reason | None  # the code did not really change


@dataclass(frozen=True)
class Declarations:
    """All that some commits and a description declare, with warnings about what is malformed."""

    fixes: tuple[DeclaredFix, ...] = ()  # oldest first
    moves: tuple[Move, ...] = ()
    warnings: tuple[Reason, ...] = ()


def has_trailers(message: str) -> bool:
    claims = read_claims(message)
    return bool(claims.fixes or claims.moves or claims.problems)


def declarations(
    git: Git,
    commits: Sequence[Commit],
    *,
    description: str,
    start: str,
    head: str,
    resolve: Callable[[str], str | None],
) -> Declarations:
    """Reads the trailers of these commits and of a pull request's description.

    A description declares everything from `start` to `head` as the fix.
    """
    fixes, warnings = [], []
    moves: list[Move] = []
    began: dict[str, str] = {}
    sources: list[tuple[Commit | None, str]] = [(commit, commit.message) for commit in commits]
    for commit, message in [*sources, (None, description)]:
        claims, where = read_claims(message), commit and commit.id
        moves += claims.moves
        warnings += [because("malformed-claim", commit=where, cause=p) for p in claims.problems]
        for claim in claims.fixes:
            carrier = commit
            if claim.fix:
                if (named := resolve(claim.fix)) is None:
                    warnings.append(because("unknown-fix", commit=where, fix=claim.fix))
                    continue
                carrier = git.commit(named)
            if carrier is None:
                fixes.append(pinned(git, claim, start, head))
            elif carrier.parents:
                parent = carrier.parents[0]
                # A pull request that claims a test again has revised its fix.
                if start != head and not claim.fix:
                    parent = began.setdefault(claim.test, parent)
                fixes.append(_as_revised(git, claim, carrier, parent, start, head))
    return Declarations(tuple(fixes), tuple(dict.fromkeys(moves)), tuple(warnings))


def code_refusal(git: Git, causes: Iterable[Blobs]) -> Reason | None:
    """Why the causes are no change of code, or None if all are judged and one has changed."""
    compared: list[Comparison] = [compare_blobs(git, c.path, c.parent, c.fix) for c in causes]
    if unjudged := [one for one in compared if one.verdict == "unjudged"]:
        return because("cause-unjudged", comparisons=unjudged)
    if all(one.verdict == "not-semantic" for one in compared):
        return because("not-semantic", comparisons=compared)
    return None


def against(git: Git, claim: DeclaredFix, parent: str) -> DeclaredFix:
    """The same fix, held against another commit."""
    causes = tuple(blobs_of(git, cause.path, parent, claim.fix) for cause in claim.causes)
    return replace(claim, parent=parent, causes=causes, refusal=code_refusal(git, causes))


def blobs_of(git: Git, path: str, parent: str, fix: str) -> Blobs:
    return Blobs(path=path, parent=git.blob_id(parent, path), fix=git.blob_id(fix, path))


def _as_revised(
    git: Git, claim: Claim, carrier: Commit, parent: str, start: str, head: str
) -> DeclaredFix:
    """A commit's claim, up to the head if its pull request has changed the causes since."""
    fix = carrier.id
    if start != head and not has_form(git, _causes(git, claim, parent, fix), head):
        fix = head if contains(git, head, fix) and not contains(git, start, fix) else fix
    # What has been merged in from the base on the way is no part of the fix.
    spans = (parent, fix) != (carrier.parents[0], carrier.id)
    if spans and contains(git, start, parent) and contains(git, fix, start):
        parent = start
    return pinned(git, claim, parent, fix)


def _causes(git: Git, claim: Claim, parent: str, fix: str) -> tuple[Blobs, ...]:
    return tuple(blobs_of(git, path, parent, fix) for path in sorted(set(claim.causes)))


def pinned(git: Git, claim: Claim, parent: str, fix: str) -> DeclaredFix:
    """The claim, held to the bytes that its causes have in these two commits."""
    causes = _causes(git, claim, parent, fix)
    return DeclaredFix(
        test=claim.test,
        mechanism=claim.mechanism,
        parent=parent,
        fix=fix,
        causes=causes,
        refusal=code_refusal(git, causes),
    )
