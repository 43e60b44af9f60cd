"""What the App asks of a patch before it commits it. Its runner ran the repository's code."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from flakewarden.checks.attempts.conditions import check_conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.trailers import Claim, Claims, read_claims, write_claim
from flakewarden.checks.jobs.diagnose import reusable
from flakewarden.checks.jobs.fix import FixTask
from flakewarden.checks.repairs.limits import out_of_bounds
from flakewarden.checks.repairs.repair import Patch, Repair
from flakewarden.checks.repository.git import Git, submodule_content
from flakewarden.checks.text.documents import shown


def contents_of(patch: Patch) -> dict[str, bytes]:
    return {path: text.encode() for path, text in patch.files.items()}


def claim_of(task: FixTask, repair: Repair, patch: Patch) -> Claim:
    return Claim(
        task.name, tuple(sorted(set(patch.causes))), None, repair.diagnosis.mechanism or ""
    )


def unfit(
    git: Git, task: FixTask, repair: Repair, patch: Patch, policies: Iterable[Policy]
) -> str | None:
    """Why the patch may not become a commit, or None if it may."""
    contents = contents_of(patch)
    if why := next(filter(None, (out_of_bounds(contents, one) for one in policies)), None):
        return why
    for path in contents:
        if not _is_file(git, task.commit, path, contents):
            return f"It changes {shown(path)}, which is no file of this commit and cannot be one."
    claim = claim_of(task, repair, patch)
    if read_claims(write_claim(claim)) != Claims((claim,)) or set(claim.causes) - set(contents):
        return "It lacks a mechanism, or a cause among its own files."
    try:
        check_conditions(reusable(repair.diagnosis.conditions))
    except BadInput as error:
        return f"It cannot be reproduced under its conditions: {error}."
    return None


def _is_file(git: Git, commit: str, path: str, contents: dict[str, bytes]) -> bool:
    """A file that took the place of a folder, or a folder that of a file, would delete it."""
    above = [str(folder) for folder in PurePosixPath(path).parents[:-1]]
    if any(folder in contents or git.blob_id(commit, folder) for folder in above):
        return False
    if blob := git.blob_id(commit, path):
        return not submodule_content(blob)
    return not git.files(commit, path)
