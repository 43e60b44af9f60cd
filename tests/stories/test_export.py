"""`flakewarden export`"""

import json
from hashlib import sha256

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli.main import cli
from flakewarden.bot.ledger.export import export
from flakewarden.checks.attempts import read_bundle
from flakewarden.checks.errors import BadInput
from tests.stories.driver import OTHER, RUNNER, TEST, failure
from tests.stories.runner import accepted_fix


@pytest.fixture
def dump(stage, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FLAKEWARDEN_DATABASE_URL", stage.service.settings.store_url("ledger"))
    return lambda *names: CliRunner().invoke(cli, ["export", *names], catch_exceptions=False).stdout


def test_the_ledger_comes_out_whole_and_without_secrets(begin, dump):
    story, neighbour = begin(RUNNER), begin()
    neighbour.flake()
    story.flake()
    story.ci("main", failure(OTHER, "two\nlines\u2028and é"))
    accepted_fix(story)
    token = story.token()

    text = dump(story.repo.name.upper())

    kinds = {}
    for row in map(json.loads, text.splitlines()):
        assert (row["schema"], row.get("repository", story.repo.id)) == (1, story.repo.id)
        kinds.setdefault(row["kind"], []).append(row)
    assert [one["name"] for one in kinds["repository"]] == [story.repo.name]
    assert [one["facts"]["exit_code"] for one in kinds["run"]] == [1, 0, 1, 0]
    assert [one["test"] for one in kinds["failure"]] == [TEST, OTHER]
    assert kinds["failure"][1]["message"].endswith("two\nlines\u2028and é")
    assert {one["failure"] for one in kinds["pass"]} == {one["number"] for one in kinds["failure"]}
    assert [OTHER, TEST] in [one["tests"] for one in kinds["inventory"]]
    [look] = [one["value"] for one in kinds["record"] if one["shelf"] == "looks"]
    files = {one["path"]: one["content"].encode() for one in kinds["attempt_file"]}
    [kept] = read_bundle(files).attempts
    assert (kept.digest, kept.problems) == (look["outcome"]["digest"], ())

    everything, hub = dump(), story.hub
    assert neighbour.repo.name in everything
    for secret in (token, sha256(token.encode()).hexdigest(), hub.webhook_secret, "PRIVATE KEY"):
        assert secret not in everything
    with pytest.raises(BadInput, match="no repository called 'acme/none'"):
        dump("acme/none")


def test_it_is_one_moment_while_the_app_goes_on_writing(story):
    rows = export(story.stage.service.settings.store_url("ledger"), story.repo.name)
    assert next(rows)["kind"] == "repository"

    story.ci("main", TEST)

    assert {row["kind"] for row in rows} == {"record"}


def test_with_no_ledger_it_says_so_and_makes_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(BadInput, match="no ledger in flakewarden-data; set FLAKEWARDEN_DATA_DIR"):
        CliRunner().invoke(cli, ["export"], catch_exceptions=False)

    assert list(tmp_path.iterdir()) == []
