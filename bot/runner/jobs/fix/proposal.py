"""A patch as a commit, once it has passed the rules that need no run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.reproduce.request import (
    Request,
    changed_causes,
    not_semantic,
    refused_by_review,
)
from flakewarden.bot.runner.jobs.reproduce.unattached import commit_on, store_blob
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.repairs.limits import added_lines, not_a_file, out_of_bounds
from flakewarden.checks.repairs.next_steps import functions_of
from flakewarden.checks.repairs.repair import Objection, Patch
from flakewarden.checks.repairs.wording import commit_message, describe_broken, typable
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown

Files = Mapping[str, bytes | None]  # None for one that is deleted


class Refused(Exception):
    """The patch under trial will not do."""

    def __init__(self, objection: Objection, message: str, output: str = "") -> None:
        super().__init__(message)
        self.objection: Objection = objection
        self.output = output


class NotEnough(Refused):
    """The patch cures the diagnosed cause and breaks nothing, but the test has another."""

    def __init__(self, commit: str, where: str, output: str = "") -> None:
        super().__init__("still-fails", f"With it, the test still fails {where}.", output)
        self.commit = commit


class Pollutes(Refused):
    """The patch cures the test, whose new set-up then makes the `test` that it leaned on fail."""

    def __init__(self, commit: str, test: str, output: str = "") -> None:
        said = f"With it, {typable(test)} fails if it runs after the test."
        super().__init__("breaks-others", said, output)
        self.commit, self.test = commit, test


class Breaks(Refused):
    """The patch cures the test, and other tests do worse than without it."""

    def __init__(self, commit: str, tests: Mapping[str, RunOutcome]) -> None:
        super().__init__("breaks-others", describe_broken(tests))
        self.commit, self.tests = commit, functions_of(tests)


@dataclass(frozen=True)
class Proposal:
    """A patch that is fit to be run."""

    patch: Patch
    commit: str


def propose(
    checkout: Checkout,
    diagnosis: Diagnosis,
    policy: Policy,
    redactor: Redactor,
    subject: str,
    files: Files,
) -> Proposal:
    """The patch as a commit on the one that was diagnosed. Raises Refused."""
    parent = diagnosis.commit
    if reason := out_of_bounds(files, policy):
        raise Refused("out-of-bounds", reason)
    modes = {path: mode for path, (mode, _) in checkout.entries(parent, "-r").items()}
    if reason := next(filter(None, (not_a_file(path, modes) for path in files)), None):
        raise Refused("out-of-bounds", reason)
    before = {path: read_file(checkout, parent, path) for path in files}
    changed = {p: data for p, data in files.items() if data is not None and data != before[p]}
    if not changed:
        raise Refused("no-change", "It changes no file.")
    for path, content in changed.items():
        if redactor.redact(added := added_lines(before[path], content)) != added:
            raise Refused("out-of-bounds", f"It writes what may be a secret into {shown(path)}.")
    commit = commit_files(checkout, parent, changed, subject)
    request = Request(
        test=diagnosis.test,
        parent=parent,
        fix=commit,
        causes=changed_causes(checkout, parent, commit),
        conditions=Conditions(),
        policy=policy,
        look=1,
    )
    if objection := refused_by_review(checkout, request):
        raise Refused("review-blocks", objection[1])
    if unchanged := not_semantic(checkout, request):
        raise Refused("no-change", unchanged.message)
    causes = [
        c for c in request.causes if not not_semantic(checkout, replace(request, causes=(c,)))
    ]
    diff = diff_of(checkout, parent, commit).decode(errors="replace")
    patch = Patch(
        subject=subject,
        message=commit_message(subject, diagnosis, causes),
        diff=redactor.redact(diff),
        files={path: content.decode() for path, content in changed.items()},
        causes=tuple(causes),
    )
    return Proposal(patch, commit)


def commit_files(checkout: Checkout, parent: str, files: Mapping[str, bytes], message: str) -> str:
    """A commit with these files, which keep their modes. No branch holds it."""
    present = checkout.entries(parent, "--", *files)
    entries = {
        path: (present.get(path, ("100644",))[0], store_blob(checkout, content))
        for path, content in files.items()
    }
    return commit_on(checkout, parent, entries, message)


def diff_of(checkout: Checkout, parent: str, commit: str) -> bytes:
    plainly = "-c", "core.quotePath=false"
    return checkout.git_bytes(*plainly, "diff-tree", "--patch", "--text", parent, commit)
