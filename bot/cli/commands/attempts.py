"""`flakewarden attempts verify`: checks what `reproduce` has kept."""

import sys
from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput

attempts = click.Group("attempts", help="Work with the attempts that `reproduce` keeps.")

_SIGNS = ("evidence", f"{'?' * 64}.json")


@attempts.command()
@click.argument(
    "folder",
    type=click.Path(path_type=Path),
    required=False,
    help="By default, this checkout's ci/flake_attempts.",
)
@json_flag
def verify(folder: Path | None, as_json: bool) -> None:
    """Check every attempt, record and evidence file. Exits 1 if one does not verify."""
    from flakewarden.bot.runner.jobs.reproduce.folder import read_folder
    from flakewarden.checks.attempts import ATTEMPTS_PATH, judge_attempt
    from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
    from flakewarden.checks.text.documents import shown

    if folder and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    if folder and any(folder.iterdir()) and not any(any(folder.glob(s)) for s in _SIGNS):
        raise BadInput(f"{folder} is no folder of attempts, such as {ATTEMPTS_PATH}")
    checkout = Checkout.around(Path.cwd())
    policy = read_policy(checkout.working_file(POLICY_PATH))
    bundle = read_folder(folder or checkout.root / ATTEMPTS_PATH)
    judged = [(kept, judge_attempt(kept, kept.attempt.look, policy)) for kept in bundle.attempts]
    faults = [(refusal.path, refusal.cause) for refusal in bundle.refusals]
    faults += [(f"{kept.digest}.json", fault) for kept, _ in judged for fault in kept.problems]
    if bundle.stray_evidence and not bundle.refusals:
        faults.append(("evidence/", "no attempt names some of these files: one was deleted"))
    if as_json:
        rows = [
            {
                "attempt": kept.digest,
                "test": kept.attempt.test,
                "fix": kept.attempt.fix,
                "look": kept.attempt.look,
                "valid": not kept.problems,
                "verdict": "accepted" if verdict.accepted else "refused",
                "reason": verdict.reason,
            }
            for kept, verdict in judged
        ]
        print_json({"attempts": rows, "problems": [{"path": p, "cause": c} for p, c in faults]})
    else:
        for kept, verdict in judged:
            attempt = kept.attempt
            print(
                f"{kept.digest[:12]}  look {attempt.look}  {verdict.reason}  {shown(attempt.test)}"
            )
        for path, cause in faults:
            print(f"refused {path}: {cause}")
        print(f"Sound attempts: {len(judged)}. Problems: {len(faults)}.")
    sys.exit(1 if faults else 0)
