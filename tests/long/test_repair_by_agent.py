"""`/flake fix` with the real runner, real pytest and the policy's agent."""

import pytest

from flakewarden.checks.identity.trailers import Claim, Claims, read_claims
from tests.stories.driver import FILE, POLICY, RUNNER, TEST
from tests.stories.real import Real
from tests.stories.repairing import replies
from tests.stories.telling import telling

TESTS = """\
from datetime import datetime

from cart import total


def test_total():
    assert total([21, 21]) + datetime.fromtimestamp(0).day == 43
"""
AGENT = f"""\
cat > "$OUTSIDE/brief"
sed -i 's/import datetime/import UTC, datetime/; s/(0)/(0, UTC)/' {FILE}
git commit -qam '**Read** it in [UTC](http://a.test) for @reviewer, fixes #1 [skip ci]'
"""


def policy(agent):
    return f"reproduce.min_runs = 5\nfix.agent = '{agent}'\n"


@pytest.fixture
def begin(stage):
    with telling(stage) as begin:
        yield begin


def test_the_bases_agent_repairs_a_pull_request_that_names_another(begin, tmp_path):
    files = {"cart.py": "def total(prices):\n    return sum(prices)\n", "agent.sh": AGENT}
    story = begin(RUNNER | files | {POLICY: policy("sh agent.sh")})
    real = Real(story, tmp_path, ("python", "-m", "pytest", "-q"))
    own = story.open_pr({FILE: TESTS, POLICY: policy('touch "$OUTSIDE/usurped"')})
    assert real.ci(own, TZ="Etc/GMT+12").returncode == 1
    assert real.ci(real.run, TZ="UTC").returncode == 0

    assert story.comment(own, "/flake fix total") is None
    for _ in ("the patch", "its look"):
        done = real.work()
        assert done.returncode == 0, done.stderr
    pull, [reply] = story.repo.pulls[-1], replies(story, own)
    assert reply.startswith(f"#{pull.number} repairs")
    assert f"{FILE}:7" in (tmp_path / "brief").read_text()
    assert not (tmp_path / "usurped").exists()
    assert "Written by your coding agent" in pull.body
    for text in (pull.body, story.repo.store.commits[pull.head].message):
        assert read_claims(text) == Claims((Claim(TEST, (FILE,), None, "clock"),))
        assert not any(live in text for live in ("#1", "@reviewer", "[skip ci"))
