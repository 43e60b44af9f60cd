"""From the marks of a patch to findings: what blocks, and the remedy for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from flakewarden.checks.identity.names import spellings
from flakewarden.checks.repository.git import Git
from flakewarden.checks.review.awaits import unawaited
from flakewarden.checks.review.cases import thinned
from flakewarden.checks.review.files import Found
from flakewarden.checks.review.helpers import asserted, compared, delegated, retried
from flakewarden.checks.review.loosening import UNORDERED, weakened, weakened_calls
from flakewarden.checks.review.model import Finding, KnownTest, Mark, PatchFacts, Rule
from flakewarden.checks.review.outline import may_define
from flakewarden.checks.review.patch import ChangedFile, Patch, names_of
from flakewarden.checks.review.rigging import Rigging, sets_up_more
from flakewarden.checks.review.selection import newly_left_out, selects
from flakewarden.checks.review.sleeps import fixed_sleeps
from flakewarden.checks.review.stubs import stubbed
from flakewarden.checks.review.wordwise import objections
from flakewarden.checks.text.documents import shown

_FIX_THE_CAUSE = (
    "inject the clock, seed the generator, give each test its own folder and port, or poll the "
    "condition (for 5 s, every 50 ms)"
)
_OR_ACCEPT = "a second person can accept it with `/flake approve`"
# Prose, and our own records, change nothing that a test sees.
_INERT = re.compile(r"\.(?:md|rst)$|^ci/flake_|^\.github/flakewarden\.toml$")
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
    patch = Patch(git, base, head, facts, selects)
    findings = [f for file, mark, added in patch.marks() for f in _judge(file, mark, added, facts)]
    findings += _deletions(patch, facts)
    findings += _left_out(patch, facts)
    judged = set()
    for test in facts.claimed:  # perhaps under both its old name and its new one
        names = names_of(test, facts)
        now, was = patch.find(names, after=True), patch.find(names, after=False)
        blocking = not facts.fix_accepted
        if unread := _unread(patch, names):
            how = "its file cannot be read, so nothing shows what became of its assertions"
            findings.append(_weakening(test, unread, 1, how, blocking))
        elif not now:
            findings += _by_words(patch, names, blocking)
        elif now[1] not in judged:
            judged.add(now[1])
            findings += _claimed_fix(patch, test, was, now, blocking=blocking)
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
    if hidden := [test for test in _must_run(facts) if _covers(file, mark, test)]:
        yield Finding(Rule.SKIP, file.path, mark.line, blocking, _hides(origin, hidden))
    elif not any(_covers(file, mark, test) for test in facts.suspects):
        message = (
            f"{origin}, which no lease tracks. If the test is flaky, let it run and own it "
            "(`/flake lease`)."
        )
        yield Finding(Rule.SKIP, file.path, mark.line, False, message)


def _must_run(facts: PatchFacts) -> list[KnownTest]:
    """A fix spends its test's lease, so a claimed test has to run whether it has one or not."""
    leased = set(facts.leased)
    unowned = (test for test in facts.suspects if not _listed(test, leased))
    return list({test.id: test for test in (*facts.claimed, *unowned)}.values())


def _hides(origin: str, tests: list[KnownTest]) -> str:
    more = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
    return (
        f"{origin}, which hides the flaky test {shown(tests[0].id)}{more}. It stays red: let it "
        "run, then fix it or own it (`/flake lease`)."
    )


def _left_out(patch: Patch, facts: PatchFacts) -> Iterator[Finding]:
    hidden = defaultdict(list)
    staying = (test for test in _must_run(facts) if not _may_leave(test, facts))
    for place, test in dict.fromkeys(newly_left_out(patch, staying)):
        hidden[place].append(test)
    for (path, line, what), tests in hidden.items():
        yield Finding(Rule.SKIP, path, line, True, _hides(f"The patch adds {what}", tests))


def _may_leave(test: KnownTest, facts: PatchFacts) -> bool:
    return _listed(test, facts.decided_deletions) or any(m.apply(test.id) for m in facts.moves)


def _covers(file: ChangedFile, mark: Mark, test: KnownTest) -> bool:
    found = file.after.find(test)
    return found is not None and found[1].scope[: len(mark.scope)] == mark.scope


def _listed(test: KnownTest, names: Collection[str]) -> bool:
    return any(name in names for name in spellings(test.suite, test.id))


def _deletions(patch: Patch, facts: PatchFacts) -> Iterator[Finding]:
    for test in facts.suspects:
        if _may_leave(test, facts):
            continue
        files = [file for file in patch.files if may_define(file.path, test)]
        if any(file.after.unread or file.after.find(test) for file in files):
            continue
        for file in (file for file in files if file.before.find(test)):
            message = (
                f"The flaky test {shown(test.id)} is gone, and stays red. If it was renamed, add "
                "the trailer `Flake-move: <old> => <new>`. Deleting it takes a decision that names "
                "the coverage lost (`/flake close`)."
            )
            yield Finding(Rule.DELETED_TEST, file.path, 1, True, message)


def _claimed_fix(
    patch: Patch, test: KnownTest, was: Found | None, now: Found, *, blocking: bool
) -> Iterator[Finding]:
    outline, definition = now
    changed = was is None or was[1].body != definition.body
    old_sleeps = Counter(mark.scope for mark, _ in (fixed_sleeps(*was) if was else ()))
    for mark, is_own in fixed_sleeps(*now):
        old_sleeps[mark.scope] -= 1
        is_fixs = old_sleeps[mark.scope] < 0 or (is_own and changed)
        yield _sleep(test, outline.path, mark.line, mark.what, blocking and is_fixs)
    if was is None:
        return
    before, after = asserted(*was), asserted(*now)
    elsewhere = any(path != outline.path and not _INERT.search(path) for path in patch.paths)
    rigging = Rigging(may_pin=elsewhere or sets_up_more(was[0].module, outline.module))
    if any(weakened(before, after, rigging)):  # only then are other files worth their reads
        after += delegated(patch, *now, was[1])
    found = [
        *weakened(before, after, rigging),
        *weakened_calls(compared(*was), compared(*now), rigging),
        *retried(patch, *now, was[1]),
    ]
    # What a changed assertion explains is not said twice.
    found = found or [*thinned(was, now, may_pin=elsewhere), *unawaited(was[1].code, now[1].code)]
    for line, how in found:
        yield _weakening(test, outline.path, line or definition.code.line, how, blocking)
    for path, line, how in stubbed(was, now, patch.support):
        yield _weakening(test, path, line, how, blocking)


def _unread(patch: Patch, names: list[KnownTest]) -> str | None:
    files = (file for file in patch.files if any(may_define(file.path, one) for one in names))
    return next((file.path for file in files if file.after.unread or file.before.unread), None)


def _by_words(patch: Patch, names: list[KnownTest], blocking: bool) -> Iterator[Finding]:
    for rule, path, line, what in objections(patch, names):
        yield (_sleep if rule is Rule.SLEEP else _weakening)(names[0], path, line, what, blocking)


def _sleep(test: KnownTest, path: str, line: int, what: str, blocking: bool) -> Finding:
    message = (
        f"{what} is a fixed sleep in the claimed fix of {shown(test.id)}. Instead, "
        f"{_FIX_THE_CAUSE}. If the wait is what it tests, {_OR_ACCEPT}."
    )
    return Finding(Rule.SLEEP, path, line, blocking, message)


def _weakening(test: KnownTest, path: str, line: int, how: str, blocking: bool) -> Finding:
    remedy = (
        "If the code promises an order, have it keep one. If it does not"
        if how == UNORDERED
        else f"Keep the assertion as strict as it was, and {_FIX_THE_CAUSE}. If it was wrong"
        if "assertion" in how
        else f"Keep testing as much as before, and {_FIX_THE_CAUSE}. If the change is right"
    )
    message = f"In the claimed fix of {shown(test.id)}, {how}. {remedy}, {_OR_ACCEPT}."
    return Finding(Rule.LOOSENED_ASSERTION, path, line, blocking, message)
