"""From the marks of a patch to findings: what blocks, and the remedy for each."""

from collections import Counter
from collections.abc import Collection, Iterator

from flakewarden.checks.identity.names import names_test
from flakewarden.checks.repository.git import Git
from flakewarden.checks.review.assertions import Assertion, assertions
from flakewarden.checks.review.files import Version
from flakewarden.checks.review.loosening import weakened
from flakewarden.checks.review.model import Finding, KnownTest, Mark, PatchFacts, Rule
from flakewarden.checks.review.outline import Definition, Outline, may_define
from flakewarden.checks.review.patch import ChangedFile, Patch
from flakewarden.checks.review.sleeps import fixed_sleeps
from flakewarden.checks.text.documents import shown

_FIX_THE_CAUSE = (
    "inject the clock, seed the generator, give each test its own folder and port, or poll the "
    "condition (for 5 s, every 50 ms)"
)
_OR_ACCEPT = "a second person can accept it with `/flake approve`"
_REMEDIES = {
    Rule.RETRY: "a retry turns a failure green. Remove it, then fix the cause "
    "(`flakewarden diagnose`) or own the test (`/flake lease`).",
    Rule.UNSAFE_REMOVAL: "this can delete far more than was meant. Remove only a fixed path "
    "outside the home folder, or a variable set from `mktemp -d`.",
}


def review(git: Git, base: str, head: str, facts: PatchFacts) -> list[Finding]:
    """The findings of a patch.

    Blocking findings first. `base` is where the patch starts: a pull request's merge base.
    """
    patch = Patch(git, base, head, facts)
    findings = [f for file, mark, added in patch.marks() for f in _judge(file, mark, added, facts)]
    findings += _deletions(patch, facts)
    for test in facts.claimed:
        findings += _claimed_fix(patch, test, blocking=not facts.fix_accepted)
    for file in patch.files:
        if not file.only_moved and (why := file.after.unread):
            message = f"This file was not reviewed: {why}. Look through it for retries and skips."
            findings.append(Finding(Rule.UNREAD, file.path, 1, False, message))
    return sorted(dict.fromkeys(findings), key=lambda f: (not f.blocking, f.path, f.line))


def _judge(file: ChangedFile, mark: Mark, added: bool, facts: PatchFacts) -> Iterator[Finding]:
    if not added:
        origin = f"The base already has {mark.what}"
    elif file.before.unread:  # so nobody can tell that it is new
        origin, added = f"The file holds {mark.what}", False
    else:
        origin = f"The patch adds {mark.what}"
    blocking = added and mark.certain
    if mark.rule is not Rule.SKIP:
        yield Finding(
            mark.rule, file.path, mark.line, blocking, f"{origin}: {_REMEDIES[mark.rule]}"
        )
        return
    hidden = [test for test in facts.suspects if _covers(file, mark, test)]
    unowned = [test for test in hidden if not _listed(test, facts.leased)]
    if unowned:
        more = f" and {len(unowned) - 1} more" if len(unowned) > 1 else ""
        message = (
            f"{origin}, which hides the suspect {shown(unowned[0].id)}{more}. It stays red: let it "
            "run, then fix it or own it (`/flake lease`)."
        )
        yield Finding(Rule.SKIP, file.path, mark.line, blocking, message)
    elif not hidden:
        message = (
            f"{origin}, which no lease tracks. If the test is flaky, let it run and own it "
            "(`/flake lease`)."
        )
        yield Finding(Rule.SKIP, file.path, mark.line, False, message)


def _covers(file: ChangedFile, mark: Mark, test: KnownTest) -> bool:
    found = _find(file.after, test)
    return found is not None and found[1].scope[: len(mark.scope)] == mark.scope


def _find(version: Version, test: KnownTest) -> tuple[Outline, Definition] | None:
    outline = version.outline
    definition = outline.find(test) if outline and may_define(outline.path, test) else None
    return (outline, definition) if outline and definition else None


def _listed(test: KnownTest, names: Collection[str]) -> bool:
    return any(names_test(name, test.suite, test.id) for name in names)


def _deletions(patch: Patch, facts: PatchFacts) -> Iterator[Finding]:
    for test in facts.suspects:
        if _listed(test, facts.decided_deletions) or any(m.apply(test.id) for m in facts.moves):
            continue
        files = [file for file in patch.files if may_define(file.path, test)]
        if any(file.after.unread or _find(file.after, test) for file in files):
            continue
        for file in (file for file in files if _find(file.before, test)):
            message = (
                f"The suspect {shown(test.id)} is gone, and stays red. If it was renamed, add the "
                "trailer `Flake-move: <old> => <new>`. Deleting it takes a decision that names the "
                "coverage lost (`/flake close`)."
            )
            yield Finding(Rule.DELETED_TEST, file.path, 1, True, message)


def _claimed_fix(patch: Patch, test: KnownTest, *, blocking: bool) -> Iterator[Finding]:
    files = [file for file in patch.files if may_define(file.path, test)]
    now = next(filter(None, (_find(file.after, test) for file in files)), None)
    if now is None:
        return
    was = next(filter(None, (_find(file.before, test) for file in files)), None)
    outline, definition = now
    changed = was is None or was[1].code.spelling != definition.code.spelling
    old_sleeps = Counter(mark.scope for mark, _ in (fixed_sleeps(*was) if was else ()))
    for mark, is_own in fixed_sleeps(*now):
        old_sleeps[mark.scope] -= 1
        is_fixs = old_sleeps[mark.scope] < 0 or (is_own and changed)
        message = (
            f"{mark.what} is a fixed sleep in the claimed fix of {shown(test.id)}. Instead, "
            f"{_FIX_THE_CAUSE}. If the wait is what it tests, {_OR_ACCEPT}."
        )
        yield Finding(Rule.SLEEP, outline.path, mark.line, blocking and is_fixs, message)
    for line, how in weakened(_asserted(*was) if was else [], _asserted(*now)):
        message = (
            f"In the claimed fix of {shown(test.id)}, {how}. Keep it as strict as it was, and "
            f"{_FIX_THE_CAUSE}. If it was wrong, {_OR_ACCEPT}."
        )
        yield Finding(
            Rule.LOOSENED_ASSERTION, outline.path, line or definition.code.line, blocking, message
        )


def _asserted(outline: Outline, test: Definition) -> list[Assertion]:
    """A test's assertions.

    With its helpers, so that moving an assertion into one removes nothing.
    """
    return [
        each for body in (test.code, *outline.called_helpers(test)) for each in assertions(body)
    ]
