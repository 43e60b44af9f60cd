"""Reads the tests' files for a diagnosis that has no culprit, so that it can say where to look."""

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.starting_points import with_starting_points
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import read_file


def add_starting_points(
    answer: Diagnosis, request: JobRequest, checkout: Checkout, takes_shims: bool
) -> Diagnosis:
    def sources(test: str) -> dict[str, str]:
        try:
            files = find_target(
                checkout, [request.commit], test, request.suite, request.policy, request.conditions
            ).files
        except BadInput:
            return {}
        contents = {file: read_file(checkout, request.commit, file) or b"" for file in files}
        return {file: content.decode(errors="replace") for file, content in contents.items()}

    return with_starting_points(answer, sources, takes_shims)
