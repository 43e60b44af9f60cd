"""Takes what `screen` found in a CI job to the App, by the way that any run takes."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.ci.delivery import Delivery
from flakewarden.bot.runner.context import Context, Flags, must_report
from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.model import Hunt
from flakewarden.checks.hunting.sending import as_uploads, brief, empty_run


@dataclass(frozen=True)
class Reporter:
    """Sends the screening of one commit as uploads."""

    delivery: Delivery
    commit: str

    @classmethod
    def for_job(
        cls, checkout: Checkout, flags: Flags, commit: str, environ: Mapping[str, str]
    ) -> "Reporter | None":
        """None unless this is a CI job that is set up to report."""
        if not must_report(flags, environ):
            return None
        context = Context.capture(checkout, flags, environ)
        if commit not in (context.commit.id, context.origin.head):
            raise BadInput(f"this job is for {context.origin.head[:12]}, so screen that, or HEAD")
        return cls(Delivery(context, flags.repo, None), commit)

    def send(self, found: Hunt, say: Callable[[str], None]) -> None:
        context, found = self.delivery.context, brief(found)
        tree = context.checkout.commit(self.commit).tree
        run = empty_run(found, self.commit, tree, context.origin, context.ci, int(time.time()))
        first, *others = as_uploads(found, run) or [run]
        for upload in (replace(first, screening=found.model_dump(mode="json")), *others):
            self.delivery.send(upload, say)
