"""The door's `rm -r` lint, on scripts and on the commands that test code builds."""

import re
from collections.abc import Iterator

from flakewarden.checks.attempts.conditions import unsafe_removals
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.model import MAX_MARKS, Mark, Rule
from flakewarden.checks.review.outline import Outline
from flakewarden.checks.review.shell import without_comments
from flakewarden.checks.semantic.syntax import TooLarge

_RUNS_A_COMMAND = re.compile(
    r"(?:exec|execFile|spawn|execa|execaCommand)(?:Sync)?|system|popen|Popen|run|call|check_call"
    r"|check_output|getoutput|create_subprocess_\w+|Command|CommandContext|sh|shell|\$"
)
_OWN_FOLDER = re.compile(
    r"mkdtemp(?:Sync)?|tmp_path\w*|(?i:temp(?:orary)?dir(?:ectory)?)|createTemp\w+"
)
_RM = re.compile(r"\brm\b")
_HOME = ("homedir", "home", "HOME", "UserHomeDir", "user.home")
_JOINED = ("template", "array", "binary")


def removals(script: str, line: int = 1, *, certain: bool = True) -> Iterator[Mark]:
    if len(_RM.findall(script)) > MAX_MARKS:  # the lint looks back through the text for each
        raise TooLarge(f"over {MAX_MARKS:,} `rm` commands")
    for removal in unsafe_removals(without_comments(script)):
        what = f"`rm -r` on {removal.target}"
        yield Mark(Rule.UNSAFE_REMOVAL, line + removal.line - 1, what, certain=certain)


def removals_in_strings(outline: Outline) -> Iterator[Mark]:
    """The unsafe removals in a file's strings.

    A string that no call runs may be a test's data, so it is only listed.
    """
    strings = [c for c in outline.code if c.kind == "string" and _RM.search(c.text)]
    values = {c.text: c.parts[0] for c in outline.code if c.kind == "assign"} if strings else {}
    for command in dict.fromkeys(map(_whole_command, strings)):
        call = command if command.kind == "call" else command.parent
        is_run = call is not None and _RUNS_A_COMMAND.fullmatch(call.last_name) is not None
        words = command.arguments or [command]
        yield from removals(
            " ".join(_as_shell(w, values) for w in words), command.line, certain=is_run
        )


def _whole_command(code: Code) -> Code:
    if code.text == "rm" and code.parent and code.parent.kind == "call":
        return code.parent  # exec.Command("rm", "-rf", path)
    while code.parent and code.parent.kind in _JOINED:
        code = code.parent
    return code


def _as_shell(code: Code, values: dict[str, Code]) -> str:
    """The command that the code builds, with a shell's variable for each value that it puts in."""
    if code.kind == "string":
        return code.text
    if code.kind in _JOINED:
        return (" " if code.kind == "array" else "").join(_as_shell(p, values) for p in code.parts)
    names = [each.text for each in code.walk() if each.kind == "name"]
    sources = [
        each for root in (code, *(values.get(n, code) for n in names)) for each in root.walk()
    ]
    if any(_OWN_FOLDER.fullmatch(each.text) for each in sources):
        return "folder"
    if any(each.text in _HOME and each.kind != "name" for each in sources):
        return "~"
    value = values.get(names[0]) if len(names) == 1 else None
    return value.text if value and value.kind == "string" else f"${next(iter(names), 'value')}"
