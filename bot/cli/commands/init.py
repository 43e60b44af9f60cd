"""`flakewarden init`: sets a repository up."""

import json
import textwrap
from pathlib import Path

import click

from flakewarden.bot.cli.action_address import ActionAddress, given_address, likely_address
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.shipped import shipped_workflow
from flakewarden.checks.errors import BadInput

_POLICY = """\
# The App reads this file from the base branch. Every key has a default.

# The check says what it would block, and blocks nothing. When nothing is red, set "enforce".
mode = "observe"
"""
_SOLO = """
# One maintainer approves their own leases. An agent that holds their token is that person.
second_person = false
"""
_HOOK = """\
#!/bin/sh
# Written by `flakewarden init`. Where Flakewarden is not installed, the App's check says the same.
if command -v flakewarden >/dev/null; then exec flakewarden hook {name} "$@"; fi
"""
_SHARING = """\
If {repository} is private, only its owner's private repositories can use the action,
once you allow that in its settings, under Actions, General, Access."""
_VARIABLE = "In this repository's Actions variables, set FLAKEWARDEN_URL to the App's address."
_STEP = """\
Give your test job `permissions: {{contents: read, id-token: write}}`, let its workflow run on
push, pull_request and merge_group, and run your own test command through this step:

{step}"""
_DEPENDENCIES = (
    "Add the steps that install your tests' dependencies to .github/workflows/flakewarden.yml."
)
_COMMIT = (
    "Commit the files above. Once they have merged, `/flake adopt` leases the flakes that you have."
)
_AGENTS = """\
## Flaky tests

- When a test fails, run `flakewarden status TEST --json`. It says whether that is a known flake,
  and `next` has the steps. It needs the App's address in `FLAKEWARDEN_URL`.
- To fix a flake, run `flakewarden fix --test TEST --apply`, and commit the patch and its proof as
  it says. Prove a fix of your own with `flakewarden reproduce`. `flakewarden mcp` has the same.
- Never retry, skip, sleep or loosen an assertion to get green. Leave leases, approvals and
  decisions to people: `/flake lease`, `/flake approve`, `/flake close` and `ci/flake_*.json`.
"""
_OFFER = "If coding agents work here, `flakewarden init --agents` adds a few lines to AGENTS.md."


@click.command()
@click.option("--solo", is_flag=True, help="You are the only maintainer.")
@click.option(
    "--runs-on",
    default="self-hosted",
    metavar="LABEL",
    help="The runner's labels, with commas between.",
)
@click.option(
    "--action",
    metavar="OWNER/REPO@REF",
    help="The copy of Flakewarden on GitHub that CI uses. By default, where this one came from.",
)
@click.option("--agents", is_flag=True, help="Add a few lines for coding agents to AGENTS.md.")
def init(solo: bool, runs_on: str, action: str | None, agents: bool) -> None:
    """Write the policy, the runner workflow and the git hooks. Nothing is overwritten."""
    from flakewarden.checks.gate.policy import POLICY_PATH

    labels = [label.strip() for label in runs_on.strip("[] ").split(",")]
    if not all(label and label.isprintable() and "${{" not in label for label in labels):
        raise BadInput(f"--runs-on takes labels such as self-hosted,linux, not {runs_on!r}")
    checkout = Checkout.around(Path.cwd())
    address = likely_address(checkout) if action is None else given_address(action)
    workflow = shipped_workflow("flakewarden.yml", address.uses)
    if labels != ["self-hosted"]:
        workflow = workflow.replace("runs-on: self-hosted", f"runs-on: {json.dumps(labels)}")
    _write(checkout, POLICY_PATH, _POLICY + (_SOLO if solo else ""))
    advice = "; `flakewarden doctor` says if it lacks something"
    _write(checkout, ".github/workflows/flakewarden.yml", workflow, advice=advice)
    hooks = checkout.git("rev-parse", "--git-path", "hooks")
    for name in ("commit-msg", "pre-commit"):
        advice = f"; have it call `flakewarden hook {name}`"
        _write(checkout, f"{hooks}/{name}", _HOOK.format(name=name), 0o755, advice)
    has_lines = _has_lines_for_agents(checkout)
    if agents and has_lines:
        print("kept   AGENTS.md")
    elif agents:
        _add_lines_for_agents(checkout)
    _say_what_is_next(checkout, address)
    if not (agents or has_lines):
        print(f"\n{_OFFER}")


def _has_lines_for_agents(checkout: Checkout) -> bool:
    return b"flakewarden " in (checkout.working_file("AGENTS.md") or b"")


def _add_lines_for_agents(checkout: Checkout) -> None:
    before = checkout.working_file("AGENTS.md") or b""
    gap = "\n" * (1 if before.endswith(b"\n") else 2) if before else ""
    ending = "\r\n" if b"\r\n" in before else "\n"
    try:
        with (checkout.root / "AGENTS.md").open("a", encoding="utf-8", newline=ending) as file:
            file.write(gap + _AGENTS)
    except OSError as error:
        raise BadInput(f"cannot write AGENTS.md: {error.strerror}") from error
    print(f"{'added to' if before else 'wrote '} AGENTS.md")


def _say_what_is_next(checkout: Checkout, address: ActionAddress) -> None:
    example = shipped_workflow("tests.yml", address.uses)
    step = example[example.index("      - name: Test") :]
    if (checkout.root / "package.json").exists():
        step = step.replace("run: pytest", "run: npm test")
    sharing = _SHARING.format(repository=address.uses.partition("/deploy/action@")[0])
    tasks = (
        f"{address.advice}\n{sharing}".strip(),
        _VARIABLE,
        _STEP.format(step=textwrap.indent(textwrap.dedent(step), "   ")),
        _DEPENDENCIES,
        _COMMIT,
    )
    print("\nNext:\n")
    for number, task in enumerate(tasks, 1):
        print(f"{number}. {textwrap.indent(task, '   ').lstrip()}")


def _write(checkout: Checkout, name: str, text: str, mode: int = 0o644, advice: str = "") -> None:
    path = checkout.root / name
    try:
        if path.exists():
            same = path.read_bytes() == text.encode()
            print(f"kept   {name}{'' if same else f', which differs from ours{advice}'}")
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(mode)
    except OSError as error:
        raise BadInput(f"cannot write {name}: {error.strerror}") from error
    print(f"wrote  {name}")
