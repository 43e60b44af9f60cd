"""Cures that give a test the set-up that it leaned on."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.script.cures import Cure, extended
from flakewarden.checks.repairs.script.leak import Leak, declared, mentioned
from flakewarden.checks.repairs.script.source import Script, arguments
from flakewarden.checks.teeth.braced_forms import parts

_ASSERTION = re.compile(r"(?:await |return )?(?:expect|assert)\b")


def _needed(script: Script, earlier: Sequence[Node], steps: Sequence[Node]) -> list[Node]:
    """The steps, with the earlier statements that declare what they use."""
    kept: list[Node] = []
    for one in reversed(earlier):
        is_used = one.type.endswith("_declaration") and declared(script, [one]) & mentioned(
            script, kept
        )
        if one in steps or is_used:
            kept.insert(0, one)
    return kept


def _as_set_up(script: Script, step: Node, later: Sequence[Node]) -> list[str]:
    """The step without its assertion, and without a variable that nothing would use."""
    node, wait = step, ""
    if _ASSERTION.match(script.text(step)):
        calls = script.find("call_expression", within=step)
        checked = [c for c in calls if script.field(c, "function") == "expect" and arguments(c)]
        if checked and not re.search(r"\.(?:rejects|toThrow)", script.text(step)):
            node = arguments(checked[0])[0]
            wait = "await " * (".resolves" in script.text(step))
    elif step.type == "lexical_declaration" and not declared(script, [step]) & mentioned(
        script, later
    ):
        node = parts(step)[0].child_by_field_name("value") or step
        if not script.find("call_expression", "new_expression", within=node):
            return []
    elif step.type == "return_statement" and parts(step):
        node, wait = parts(step)[0], "await "
    lines = script.lines_of(node)
    lines[0] = wait + lines[0]
    if not node.type.endswith(("_statement", "_declaration")):
        lines[-1] += ";"
    return lines


def borrowed(leaks: Sequence[Leak]) -> Iterator[Cure]:
    """Only the steps that made the state, and then all that led up to them."""
    script, victim = leaks[0].script, leaks[0].victim
    if not victim or not all(leak.step and leak.script.path == script.path for leak in leaks):
        return
    steps = sorted({leak.step for leak in leaks if leak.step}, key=lambda step: step.start_byte)
    bodies = dict.fromkeys(step.parent for step in steps)
    earlier = []
    for body in bodies:
        last = max(step.start_byte for step in steps if step.parent == body)
        own = parts(body) if body and body.type == "statement_block" else steps
        earlier += [one for one in own if one.parent == body and one.start_byte <= last]
    actions = [one for one in earlier if one in steps or not _ASSERTION.match(script.text(one))]
    for chosen in (_needed(script, earlier, steps), actions):
        lines = [
            line
            for at, one in enumerate(chosen)
            for line in _as_set_up(script, one, chosen[at + 1 :])
        ]
        taken = set(re.findall(r"(?m)^(?:const|let) ([\w$]+)", "\n".join(lines)))
        if taken & declared(script, [victim.function]):
            lines = ["{", *(f"\t{line}" for line in lines), "}"]
        title = TestId.parse(leaks[0].test).title
        edits = extended(script, victim, lines, [])
        yield Cure(script, f'Give "{title}" the set-up that it leaned on', edits=edits)
