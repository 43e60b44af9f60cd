"""Judges a commit once for an upload's receipt and its check, if no fact changes in between."""

from threading import Lock

from cachetools import LRUCache

from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.judgement import verdict_of
from flakewarden.checks.verdict.weighing import Weighing, weigh

_MOST_TESTS = 5_000  # of all that wait: another replica may write the check, and never take one

_lock = Lock()
_for_checks: LRUCache[str, Weighing] = LRUCache(  # by commit
    _MOST_TESTS, lambda weighed: min(len(weighed.histories) + 100, _MOST_TESTS)
)


def judge_for_receipt(facts: Facts) -> Verdict:
    weighed = weigh(facts)
    with _lock:
        _for_checks[facts.subject.commit] = weighed
    return verdict_of(facts, weighed, with_review=False)


def judge_for_check(facts: Facts) -> Verdict:
    with _lock:
        weighed = _for_checks.pop(facts.subject.commit, None)
    return verdict_of(facts, weighed if weighed and weighed.holds_for(facts) else weigh(facts))
