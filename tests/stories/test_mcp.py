"""`flakewarden mcp`, as the SDK's own client meets it."""

import sys
from contextlib import contextmanager
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from flakewarden.bot.demo import shop
from tests.door import SHELL_TEST, Door
from tests.fixing import FLAKY, FRAMEWORK, OTHERS, STEADY, SUITE
from tests.stories.driver import POLICY, failure


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client, self.progress = portal, client, []

    async def note(self, *progress):
        self.progress.append(progress)

    def call(self, tool, **arguments):
        call = partial(self.client.call_tool, tool, arguments, progress_callback=self.note)
        return self.portal.call(call)

    def ask(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@contextmanager
def connected(project, **env):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "flakewarden", "mcp"],
        cwd=project.root,
        env=project.environment({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **env}),
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as it:
        yield Agent(portal, it)


@pytest.fixture
def project(tmp_path):
    return Door(tmp_path)


@pytest.fixture
def quick(project):
    """A flake in a framework whose runs take milliseconds."""
    project.commit({POLICY: SUITE, "run.sh": FRAMEWORK, "tests.yaml": FLAKY + OTHERS})
    return project


def test_from_a_failing_tests_name_to_a_proven_patch(story, project):
    project.commit(shop.FILES)
    project.git("remote", "add", "origin", f"https://github.test/{story.repo.name}.git")
    story.tests = [shop.TEST]
    story.flake("main", failure(shop.TEST, "assert 'tea: 3 USD' == 'tea: 3 EUR'"))

    with connected(project, FLAKEWARDEN_URL=story.stage.url, no_proxy="127.0.0.1") as agent:
        ask = partial(agent.ask, "is_known_flake", test="shows_euros")
        known = ask(message="FAILED - assert 'tea: 3 USD' == 'tea: 3 EUR'")
        assert (known["known"], known["same_message"], known["tests"][0]["state"]) == (
            True,
            True,
            "red",
        )
        assert not ask(message="NameError: name 'receipt' is not defined")["known"]
        assert not ask(test="--help")["known"]
        assert ask(message="AssertionError")["same_message"] is None
        assert ask(test=f"FAILED {shop.TEST} - AssertionError: assert 'tea: 3...")["same_message"]
        assert f"the nearest: '{shop.TEST}'" in ask(test="test_shows_euors")["advice"]
        assert known["next"][0]["action"] == "fix"
        fixed = agent.ask("fix", test=known["next"][0]["test"], apply=True)

    assert (fixed["verdict"], fixed["mechanism"], fixed["applied"]) == (
        "fixed",
        "order-dependence",
        True,
    )
    assert (fixed["parent"]["failed"], fixed["fix"]["failed"]) == (5, 0)
    assert f"Flake-cause: {shop.TEST}" in fixed["commit_message"]
    assert project.git("diff", "--name-only") == "tests/test_receipt.py"
    assert project.flakewarden("attempts", "verify").returncode == 0
    assert any("Fixing" in (message or "") for _, _, message in agent.progress)


def test_an_agents_own_fix_is_diagnosed_and_reproduced(quick):
    with connected(quick, TZ="UTC") as agent:
        found = agent.ask("diagnose", test=SHELL_TEST)
        quick.commit({"tests.yaml": STEADY + OTHERS})
        proof = agent.ask("reproduce", test=SHELL_TEST, conditions=found["conditions"])
    assert (found["mechanism"], proof["verdict"]) == ("clock", "accepted")


def test_a_hunt_finds_the_flake(project):
    project.commit(shop.FILES)
    with connected(project) as agent:
        found = agent.ask("hunt", paths=["tests"], budget=20)
    assert [one["test"] for one in found["flakes"]] == [shop.TEST]


def test_it_cannot_approve_lease_decide_or_give_shell_text(quick):
    with connected(quick) as agent:
        tools = agent.portal.call(agent.client.list_tools).tools
        assert [one.name for one in tools] == [
            "is_known_flake",
            "diagnose",
            "fix",
            "reproduce",
            "hunt",
        ]
        for words in (
            ["--accepted-by", "me"],
            ["--setup=touch ran"],
            ["--twice", "--command", "x"],
        ):
            assert "no condition that an agent" in agent.refusal(
                "reproduce", test="t", conditions=words
            )
        assert "not a commit" in agent.refusal("reproduce", test="t", fix="--accepted-by=me")
        assert "FLAKEWARDEN_URL is not set" in agent.refusal("is_known_flake", test="t")
    assert quick.git("status", "--porcelain") == ""
