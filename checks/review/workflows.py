"""GitHub Actions workflows and composite actions."""

import re
from collections.abc import Iterator

import yaml

from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.shell import count, runs_tests, shell_marks
from flakewarden.checks.semantic.syntax import DoesNotParse

_AFTER_FAILURE = re.compile(r"steps\.([\w-]+)\.outcome\s*(?:==\s*'failure'|!=\s*'success')")


def compose(text: str) -> yaml.Node | None:
    """The YAML as nodes, which keep their lines. No alias is expanded."""
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise DoesNotParse(f"line {mark.line + 1}" if mark else "a control character") from error
    return node


def entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def scalar(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""


def workflow_marks(text: str) -> Iterator[Mark]:
    top = entries(compose(text))
    yield from _variables(top, ())
    jobs = entries(top.get("jobs")) or top  # a composite action has its steps under `runs`
    # With anchors, many jobs can share one list of steps.
    seen: set[int] = set()
    for name, node in jobs.items():
        job = entries(node)
        yield from _variables(job, (name,))
        steps = job.get("steps")
        if isinstance(steps, yaml.SequenceNode) and id(steps) not in seen:
            seen.add(id(steps))
            yield from _steps([entries(step) for step in dict.fromkeys(steps.value)], (name,))


def _steps(steps: list[dict[str, yaml.Node]], scope: tuple[str, ...]) -> Iterator[Mark]:
    testing = {scalar(step.get("id")) for step in steps if _is_testing(step)}
    for step in steps:
        yield from _variables(step, scope)
        inputs = entries(step.get("with"))
        for script in (step.get("run"), inputs.get("command"), inputs.get("run")):
            if script:
                yield from shell_marks(scalar(script), first_line(script), scope)
        failed = _AFTER_FAILURE.findall(scalar(step.get("if")))
        if testing.intersection(failed) and _is_testing(step):
            yield Mark(
                Rule.RETRY, first_line(step["if"]), "a step that runs failed tests again", scope
            )
        action = scalar(step.get("uses")).partition("@")[0]
        if "retry" in action.lower() and runs_tests(scalar(inputs.get("command"))):
            attempts = count(scalar(inputs.get("max_attempts") or inputs.get("attempt_limit")))
            if attempts > 1:
                yield Mark(
                    Rule.RETRY, first_line(step["uses"]), "a retry action", scope, attempts - 1
                )


def _is_testing(step: dict[str, yaml.Node]) -> bool:
    """Whether it runs tests, by itself or through an action such as ours."""
    return runs_tests(scalar(step.get("run") or entries(step.get("with")).get("run")))


def _variables(owner: dict[str, yaml.Node], scope: tuple[str, ...]) -> Iterator[Mark]:
    for name, value in entries(owner.get("env")).items():
        yield from shell_marks(f"{name}={scalar(value)}", first_line(value), scope)


def first_line(node: yaml.Node) -> int:
    is_block = isinstance(node, yaml.ScalarNode) and node.style in ("|", ">")
    return int(node.start_mark.line) + 1 + is_block
