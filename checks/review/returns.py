"""The jumps by which a test, or one of its cases, can pass without getting to an assertion."""

from flakewarden.checks.review.assertions import Assertion, conditions, fails, is_assertion
from flakewarden.checks.review.code import Code


def loops_round(assertion: Assertion) -> list[Code]:
    """The outermost first."""
    above = assertion.sides[0].above() if assertion.sides else ()
    return [code for code in above if code.kind == "loop"][::-1]


def ways_round(assertion: Assertion, loops: int) -> list[Code]:
    """Only the outer `loops` go through cases. One inside them is a new poll, left at will."""
    cases = loops_round(assertion)[:loops]
    # What only fails, as the end of a poll does, is there to be passed by.
    if not assertion.sides or assertion.sides[0].text.lower() == "false":
        return []
    found = []
    path = [assertion.sides[0], *assertion.sides[0].above()]
    for code in path[: path.index(assertion.body)] if assertion.body in path else ():
        if code.parent and code.parent.kind == "block":
            earlier = code.parent.parts[: code.parent.parts.index(code)]
            inside = (
                c for s in earlier if s.kind != "function" for c in s.walk(not_into="function")
            )
            found += [
                c for c in inside if _leaves(c, cases) and not _is_earned(c, assertion, cases)
            ]
    return found


def _leaves(code: Code, loops: list[Code]) -> bool:
    if code.kind in ("continue", "break"):
        return next((outer for outer in code.above() if outer.kind == "loop"), None) in loops
    return code.kind == "return"


def _is_earned(leaving: Code, skipped: Assertion, cases: list[Code]) -> bool:
    """Whether the test has failed by then, or has seen what the assertion asks for."""
    is_answer = leaving.function is not skipped.body and any(
        p.text.lower() == "false" for p in leaving.parts
    )
    block = leaving.parent
    if is_answer or block is None or is_assertion(leaving):  # a poll's callback says "not yet"
        return True
    before = block.parts[: block.parts.index(leaving)]
    in_poll = any(outer.kind == "loop" and outer not in cases for outer in leaving.above())
    if any(map(fails, before)):
        return True
    branch = block.parent
    if branch and branch.kind == "try":
        return in_poll and any(map(is_assertion, branch.parts[0].walk()))
    if not branch or branch.kind != "if":
        return False
    if any(map(is_assertion, branch.parts[0].walk())):  # Go's `if !assert.NoError(t, err)`
        return True
    asked = {side.spelling for side in skipped.sides}
    return any(
        met.relation == skipped.relation
        and (
            {side.spelling for side in met.sides} == asked
            or (in_poll and met.words & skipped.words)
        )
        for met in conditions(branch.parts[0], negated=branch.parts[1] is not block)
    )
