"""The overview, for a person who has signed in: of many repositories, and of one long list."""

import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import Stage, open_stage
from flakewarden.handlers.facts import gathering
from tests.stories.driver import Story
from tests.stories.visiting import Visitor, with_sign_in

NAME = "overview"
REPOSITORIES, EACH, LONG = 200, 25, 10_000
SAMPLES = 10
PAGES = {
    f"the overview of {REPOSITORIES} repositories": ("/many", f"of {REPOSITORIES * EACH:,} sus"),
    f"a list of {LONG:,} suspects": ("/?repository=one/shop", f"of {LONG:,} suspects"),
    "its last page by CI time": ("/?repository=one/shop&sort=time&page=200", "Page 200 of 200"),
    "a search of both": ("/?q=test+1", "Page 1 of"),
}


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, open_stage(Path(folder)) as stage:
        stage.hub.rate_limit = 10**9
        for number in range(REPOSITORIES):
            _with_suspects(stage, f"many/shop{number}", EACH, private=number % 2 == 0)
        _with_suspects(stage, "one/shop", LONG, private=True)
        stage.hub.at_browser = "reader"
        with with_sign_in(stage) as url:
            (visitor := Visitor(url)).get("/sign-in")
            with patch.object(gathering, "Facts", wraps=gathering.Facts) as gathered:
                results = [_timed(stage, visitor, what, *page) for what, page in PAGES.items()]
                judgements = gathered.call_count
                began = time.perf_counter()
                visitor.get("/one/shop")
                detail = f"the repository's own page makes {gathered.call_count - judgements}"
                detail += f", in {time.perf_counter() - began:.1f} s"
    return [
        *results,
        Result(what="judgements", value=judgements, unit="", at_most=0, detail=detail),
    ]


def _with_suspects(stage: Stage, name: str, tests: int, *, private: bool) -> None:
    owners = {".github/CODEOWNERS": f"* @acme/team-{name[-1]}\n"}
    story = Story(stage, name, owners, private=private)
    story.tests = shop.suite_of(tests)
    story.flake("main", *map(shop.failure, story.tests), seconds=600)


def _timed(stage: Stage, visitor: Visitor, what: str, path: str, expected: str) -> Result:
    seconds = []
    for _ in range(SAMPLES):
        stage.clock.now += timedelta(seconds=61)  # so that GitHub is asked again who may read
        began = time.perf_counter()
        page = visitor.get(path)
        seconds.append(time.perf_counter() - began)
        if expected not in page.text:
            raise RuntimeError(f"{path} is not the page to time: {page.text[:500]}")
    detail = f"the worst of {SAMPLES}; the median is {median(seconds):.2f} s"
    return Result(what=what, value=max(seconds), unit="s", at_most=1, detail=detail)
