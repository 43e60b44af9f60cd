"""What others cannot do to a job: a noisy owner, a stalled GitHub, and floods of JSON."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.result import Result
from benchmarks.serving import PUBLIC_URL, App, serving, wait_for
from flakewarden.bot.runner.client import Client
from tests.operations import floods
from tests.operations.processes import Unwatched
from tests.stories.driver import RUNNER, TEST, Story
from tests.stories.runner import Runner, propose_fix

NAME = "neighbours"
NOISY = 60
PUSHES = 10
UPLOADS = 40


def measure() -> list[Result]:
    results = []
    for part in (_noisy_owner, _stalled, _flooded):
        with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as app:
            results += part(app, Path(folder))
    return results


def _noisy_owner(app: App, folder: Path) -> list[Result]:
    quiet = _story(app, "quiet/shop")

    def push(number: int) -> float:
        commit = quiet.repo.commit("main", {"a.py": f"a = {number}\n"})
        return _seconds(lambda: (app.hub.deliver(), wait_for(partial(quiet.repo.check, commit))))

    alone = median(map(push, range(3)))
    noisy = [app.hub.create_repository(f"noisy/shop{n}", {"a": "a"}) for n in range(NOISY)]
    app.hub.deliver()
    beside = []
    for number in range(PUSHES):  # from the first moment, and on into the paced writes
        beside.append(push(3 + number))
        wait_for(lambda done=4 * number: sum(bool(repo.checks) for repo in noisy) >= done)
    if all(repo.checks for repo in noisy):
        raise RuntimeError("the noisy owner had finished")
    detail = (
        f"the worst of {PUSHES}; their median is {median(beside):.2f} s, and {alone:.2f} s alone"
    )
    what = f"a quiet owner's push to its check, beside {NOISY} new repositories"
    return [Result(what=what, value=max(beside), unit="s", at_most=2, detail=detail)]


def _stalled(app: App, folder: Path) -> list[Result]:
    story, other = _story(app, "team/shop"), _story(app, "other/shop")
    story.ci()
    failing = [partial(story.upload, story.start_ci(), TEST) for _ in range(UPLOADS)]
    green = partial(other.upload, other.start_ci())
    page = partial(story.client("").call, "GET", "/api/v1/repos/team/shop/status")
    with app.hub.stalled(), ThreadPoolExecutor(2 * UPLOADS) as jobs:
        app.hub.deliver()
        for _ in range(UPLOADS // 2):
            jobs.submit(page)
        timed = [jobs.submit(_seconds, upload) for upload in failing]
        wait_for(lambda: any(one.running() for one in timed))
        passing = _seconds(green)
        worst = max(one.result() for one in timed)
    what = f"the slowest of {UPLOADS} failing uploads at once, with GitHub stalled"
    return [
        Result(what=what, value=worst, unit="s", at_most=5),
        Result(what="a green upload beside them", value=passing, unit="s", at_most=5),
    ]


def _flooded(app: App, folder: Path) -> list[Result]:
    story = _story(app, "team/shop")
    floods.cap(app.process.pid)
    run = story.flake()
    propose_fix(story)
    look, api = Runner(story).claim(), "/api/v1/repos/team/shop"

    def refused(path: str, token: str, body: bytes) -> None:
        if (answer := floods.post_packed(app.url, f"{api}/{path}", body, token))[0] != 400:
            raise RuntimeError(f"a flood was not refused: {answer}")

    def collected(body: bytes) -> float:
        fork = story.start_ci(pull := story.open_pr({"a": "a"}, by="stranger", fork=True))
        (outbox := Path(tempfile.mkdtemp(dir=folder)) / "upload.json.gz").write_bytes(body)
        fork.upload_artifact("flakewarden-flood", outbox.parent)
        fork.finish()
        seconds = _seconds(story.settle)
        if "flakewarden-flood" not in story.summary(pull):
            raise RuntimeError(f"a flood was not refused: {story.summary(pull)}")
        return seconds

    routes = {
        "the API": partial(_seconds, refused, "runs", run.oidc_token(PUBLIC_URL)),
        "a fork's artifact": collected,
        "a runner's report": partial(
            _seconds, refused, f"jobs/{look.job}/report", look.run.oidc_token(PUBLIC_URL)
        ),
    }
    bodies = [floods.flood(kind, floods.field_for(kind)) for kind in floods.KINDS]
    results = [
        Result(
            what=f"the slowest refusal of {len(bodies)} floods under 768 MiB, by {route}",
            value=max(map(send, bodies)),
            unit="s",
            at_most=5,
        )
        for route, send in routes.items()
    ]
    status = Path(f"/proc/{app.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return [*results, Result(what="the server's peak through all of them", value=peak, unit="MiB")]


def _story(app: App, name: str) -> Story:
    stage = Unwatched(app.hub)
    stage.settle = lambda order=None: app.settle()
    story = stage.story(name, RUNNER)
    story.client = lambda token: Client(app.url, {"FLAKEWARDEN_TOKEN": token})
    return story


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began
