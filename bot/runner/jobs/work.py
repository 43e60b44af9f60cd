"""On the team's runner: takes a job, carries it out, and reports."""

import base64
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.client import AppError, Client
from flakewarden.bot.runner.context import repository_name
from flakewarden.bot.runner.harness.fetching import fetch_contents
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.reproduce.attempt import make_attempt
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.bot.runner.jobs.tasks import carry_out
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.jobs.orders import LookOrder, LookReport, Order
from flakewarden.checks.repository.git import read_file

_ORDERS: TypeAdapter[Order] = TypeAdapter(Order)
_REPORT_PAUSES = (2, 10, 60, 180)  # a look can cost hours, and the App may be restarting


def work_on(job: str) -> int:
    checkout = Checkout.around(Path.cwd())
    # A token says which repository is calling, but not which run.
    client = Client.from_environment(
        {k: v for k, v in os.environ.items() if k != "FLAKEWARDEN_TOKEN"}
    )
    repository = repository_name(checkout, None, os.environ)
    path = f"/api/v1/repos/{quote(repository)}/jobs/{quote(job, safe='')}"
    try:
        order = _ORDERS.validate_python(client.call("POST", f"{path}/claim", {}))
    except ValidationError as error:
        raise BadInput("this runner's Flakewarden is older than the App's: upgrade it") from error
    with stop_on_signals() as stop:
        progress = Progress(stop, _say, _progress)
        if isinstance(order, LookOrder):
            report = _look(job, order, checkout, progress)
            answer = _report(client, f"{path}/report", report, stop)
            _say(f"the App recorded attempt {report.digest} as {answer['verdict']}")
        else:
            _fetch(checkout, [order.task.gate, order.task.commit])
            result = carry_out(order.task, checkout, progress)
            written = TypeAdapter(type(result)).dump_python(result, mode="json", by_alias=True)
            answer = _report(client, f"{path}/report", written, stop)
            _say("the App has the findings")
    return 1 if answer["verdict"] == "refused" else 0


def _look(job: str, order: LookOrder, checkout: Checkout, progress: Progress) -> LookReport:
    _fetch(checkout, [order.gate, order.parent, order.fix])
    for older in order.plan.older:
        with suppress(BadInput):  # the attempt says that it is lost
            _fetch(checkout, [older.commit])
    preload = order.conditions.preload
    request = Request(
        test=order.test,
        suite=order.suite,
        parent=order.parent,
        fix=order.fix,
        causes=order.causes,
        mechanism=order.mechanism,
        conditions=order.conditions,
        policy=read_policy(read_file(checkout, order.gate, POLICY_PATH)),
        look=order.look,
        job=job,
        plan=order.plan,
        shim=read_file(checkout, order.gate, preload) if preload else None,
    )
    _say(f"reproduction {order.look} of {order.test}: {order.parent[:12]} against {order.fix[:12]}")
    result = make_attempt(request, checkout, progress)
    _say(result.verdict.message)
    files = {path: content.decode() for path, content in result.files.items()}
    return LookReport(digest=result.digest, files=files)


def _fetch(checkout: Checkout, commits: Iterable[str]) -> None:
    """Fetches the commits that are on no branch, as a fork's. The token is not stored."""
    wanted = set(commits)
    missing = [commit for commit in wanted if not checkout.resolve(commit)]
    environ = dict(os.environ)
    if token := environ.get("GITHUB_TOKEN"):
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        environ |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{environ.get('GITHUB_SERVER_URL')}/.extraheader",
            "GIT_CONFIG_VALUE_0": f"Authorization: basic {basic}",
        }
    fetch = ("fetch", "--quiet", "--no-tags", "--", "origin", *missing)
    if missing and checkout.run_git(*fetch, env=environ).returncode:
        raise BadInput(f"cannot fetch {', '.join(commit[:12] for commit in missing)} from origin")
    fetch_contents(checkout, wanted, environ)


def _report(client: Client, path: str, report: object, stop: threading.Event) -> dict[str, Any]:
    for pause in _REPORT_PAUSES:
        try:
            return client.call("POST", path, report)
        except AppError as error:
            if (error.status or 500) < 500 or stop.wait(pause):
                raise
            _say(f"{error}; sending the report again")
    return client.call("POST", path, report)


def _progress(done: int, planned: int, so_far: str) -> None:
    if done and done % max(planned // 10, 1) == 0:
        _say(so_far)


def _say(line: str) -> None:
    # A test's name must not start a workflow command: `::` opens a line, `##[` stands anywhere.
    said = " ".join(line.split()).replace("##[", "## [")
    print(f"flakewarden: {said}", file=sys.stderr, flush=True)
