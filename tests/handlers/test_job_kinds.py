"""A kind of job has a model, a handler and a way for the runner to carry it out."""

from datetime import UTC, datetime
from typing import get_type_hints

import pytest
from pydantic import TypeAdapter

from flakewarden.bot.runner.jobs import tasks
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.kinds import KINDS
from flakewarden.checks.jobs.orders import Order, TaskOrder
from flakewarden.checks.runs.history import Identity
from flakewarden.handlers.jobs.kinds import HANDLERS

ORDERS = TypeAdapter(Order)


def test_every_kind_is_known_everywhere():
    assert KINDS.keys() == HANDLERS.keys() == tasks.BY_KIND.keys() | {"reproduce"}


@pytest.mark.parametrize("kind", sorted(tasks.BY_KIND))
def test_a_task_reaches_the_runner_as_it_was_stored(kind):
    own = dict.fromkeys(("tree", "start", "target", "version") if kind == "screen" else (), "x")
    usual = {"gate": "g", "commit": "c", "tests": (Identity("s", "t"),)}
    task = get_type_hints(KINDS[kind])["task"](**usual, **own)
    dispatch = Dispatch(id="1", workflow="w.yml", requested_at=datetime(2027, 1, 4, tzinfo=UTC))
    job, stored = KINDS[kind](dispatch=dispatch, task=task), TypeAdapter(KINDS[kind])
    assert (task.kind, job.is_telling) == (kind, kind not in ("hunt", "screen"))
    assert stored.validate_json(stored.dump_json(job)) == job
    assert ORDERS.validate_json(ORDERS.dump_json(TaskOrder(task=task))).task == task
