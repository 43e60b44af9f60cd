"""`flakewarden attempts verify`: checks what `reproduce` has kept."""

from pathlib import Path
from typing import Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput

app = typer.Typer()
attempts = typer.Typer(no_args_is_help=True, help="Work with the attempts that `reproduce` keeps.")
app.add_typer(attempts, name="attempts")

_SIGNS = ("evidence", f"{'?' * 64}.json")


@attempts.command()
def verify(
    folder: Annotated[
        Path | None, typer.Argument(help="By default, this checkout's ci/flake_attempts.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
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
    raise typer.Exit(1 if faults else 0)
