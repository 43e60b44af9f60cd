"""What is asked of the door, and what it checks before it runs anything."""

from dataclasses import dataclass, field

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.attempts import ATTEMPTS_PATH, Blobs
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.model import AttemptEnd
from flakewarden.checks.gate.files import GATE_PATHS
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.reproduce import LookPlan
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.review import Rule
from flakewarden.checks.review.of_fix import objections
from flakewarden.checks.semantic import ChangeReason, Comparison, compare, is_judged

# When no cause really changed, the one that came nearest names the refusal.
_NEAREST = (ChangeReason.TYPE_ONLY, ChangeReason.COMMENT_ONLY, ChangeReason.FORMAT_ONLY)
_ENDS: dict[Rule, AttemptEnd] = {Rule.SKIP: "fix-skips", Rule.DELETED_TEST: "fix-deletes"}
_OUR_FILES = (*GATE_PATHS, f"{ATTEMPTS_PATH}/")


@dataclass(frozen=True, kw_only=True)
class Request:
    test: str
    suite: str = ""  # one of the policy's suites gives the command, set-up and directory
    parent: str  # full commit ids
    fix: str
    causes: tuple[str, ...]
    mechanism: str | None = None
    conditions: Conditions
    policy: Policy
    look: int
    job: str | None = None
    shim: bytes | None = None  # the content of `conditions.preload`, unless that is built in
    plan: LookPlan = field(default_factory=LookPlan)


@dataclass(frozen=True)
class NotSemantic:
    reason: ChangeReason
    message: str


def blobs(checkout: Checkout, request: Request, path: str) -> Blobs:
    parent, fix = (checkout.blob_id(commit, path) for commit in (request.parent, request.fix))
    return Blobs(path=path, parent=parent, fix=fix)


def changed_causes(checkout: Checkout, parent: str, fix: str) -> tuple[str, ...]:
    """Every changed file that a reader judges; failing that, the others, for a refusal to name."""
    changed = [change.path for change in checkout.changes(parent, fix)]
    changed = [path for path in changed if not path.startswith(_OUR_FILES)]
    read = [_compare(checkout, parent, fix, path) for path in filter(is_judged, changed)]
    return tuple([one.path for one in read if one.verdict != "unjudged"] or changed)


def not_semantic(checkout: Checkout, request: Request) -> NotSemantic | None:
    """Why these causes cannot be a fix, if they cannot."""
    found = [_compare(checkout, request.parent, request.fix, path) for path in request.causes]
    faulty = [one for one in found if one.verdict == "unjudged"]
    if not faulty and any(one.verdict == "semantic" for one in found):
        return None
    if not found:
        return NotSemantic(ChangeReason.UNCHANGED, "The fix changes none of the project's files.")
    faulty = faulty or sorted(found, key=lambda one: (*_NEAREST, one.reason).index(one.reason))
    named = "; ".join(f"{one.path} is {one.reason}: {one.message}" for one in faulty[:5])
    more = f"; and {len(faulty) - 5} more" if faulty[5:] else ""
    return NotSemantic(faulty[0].reason, f"The causes show no change of code. {named}{more}.")


def refused_by_review(checkout: Checkout, request: Request) -> tuple[AttemptEnd, str] | None:
    """How the attempt ends, and why, if the review blocks the fix."""
    if request.plan.accepted_by:
        return None
    found = objections(checkout, request.parent, request.fix, request.test, request.plan.moves)
    if not found:
        return None
    said = " ".join(f"{one.path}, line {one.line}: {one.message}" for one in found[:3])
    more = f" The review has {len(found) - 3} more." if found[3:] else ""
    return _ENDS.get(found[0].rule, "review-blocks"), said + more


def _compare(checkout: Checkout, parent: str, fix: str, path: str) -> Comparison:
    return compare(path, read_file(checkout, parent, path), read_file(checkout, fix, path))
