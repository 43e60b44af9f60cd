"""Sends an upload, and learns which of its failures are under leases: from the App, or from git."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from flakewarden.bot.runner.ci.log_copy import print_copy
from flakewarden.bot.runner.ci.packing import leave
from flakewarden.bot.runner.client import AppError, Client, NotConfigured
from flakewarden.bot.runner.context import Context, Unrecorded, repository_name
from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.upload import Owned, Receipt, Upload

UNANSWERED = Receipt(run=0, new=False)


@dataclass(frozen=True)
class Delivery:
    """The way to the App for one execution's results."""

    context: Context
    repo: str | None  # as the flag names it
    uncommitted: str | None  # a file that makes the results something other than the commit's

    def ask(self, so_far: Upload) -> Receipt:
        """The leases for failures of a command that is still running. It leaves no trace."""
        try:
            if not self.uncommitted:
                client = Client.from_environment(os.environ)
                return client.leases(
                    self._repository(), replace(so_far, passed=(), skipped=(), listed=())
                )
        except NotConfigured:
            pass
        return self._from_git(so_far)

    def send(self, packed: Upload, say: Callable[[str], None]) -> Receipt:
        if file := self.uncommitted:
            say(
                f"not uploaded: {file} has uncommitted changes,"
                " so these are not the commit's results"
            )
            return self._from_git(packed)
        try:
            receipt = Client.from_environment(os.environ).upload(self._repository(), packed)
        except BadInput as error:
            say(f"not uploaded: {error}")
            print_copy(packed, os.environ, say)
            say(self._keep(packed))
            is_refused = isinstance(error, AppError) and error.is_refusal
            if is_refused and self.context.must_report and not self.context.ci.workflow:
                raise Unrecorded(
                    "the App refused them, and it collects an outbox only from Actions;"
                    " mend what it names above"
                ) from error
            # The App knows more than git does, such as which leases are spent.
            return self._from_git(packed) if isinstance(error, NotConfigured) else UNANSWERED
        say(f"{'uploaded' if receipt.new else 'already on record'} as run {receipt.run}")
        return receipt

    def _repository(self) -> str:
        return repository_name(self.context.checkout, self.repo, os.environ)

    def _keep(self, packed: Upload) -> str:
        try:
            return f"the upload is kept in {leave(packed, self.context.checkout.root, os.environ)}"
        except BadInput as error:
            if self.context.must_report:
                mend = "set FLAKEWARDEN_OUTBOX to a folder that this job can write"
                raise Unrecorded(f"{error}; {mend}") from error
            return str(error)

    def _from_git(self, packed: Upload) -> Receipt:
        if not packed.failures:
            return UNANSWERED
        from flakewarden.bot.runner.ci.base_leases import owned_in_git

        found = list(owned_in_git(packed, self.context, datetime.now(UTC).date()))
        owned = tuple(one for one in found if isinstance(one, Owned))
        return replace(UNANSWERED, owned=owned, notes=tuple(n for n in found if isinstance(n, str)))
