"""Whose copy of the action `init` names."""

import pytest
import yaml
from click.testing import CliRunner

from flakewarden.bot.cli import action_address
from flakewarden.bot.cli.main import cli
from flakewarden.bot.shipped import UNNAMED_ACTION
from flakewarden.checks.errors import BadInput
from tests.project import Project

COMMIT = "c" * 40
SHOP = "git@github.com:acme/shop.git"
THEIRS, OWN = f"tools/warden/deploy/action@{COMMIT}", f"acme/flakewarden/deploy/action@{COMMIT}"


def from_git(url, **more):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT}, **more}


@pytest.fixture
def init(project, monkeypatch):
    """Gives the `uses:` that it writes and prints, and all that it says."""
    monkeypatch.chdir(project.root)

    def call(record, origin, *flags):
        monkeypatch.setattr(action_address, "install_record", lambda: record)
        if origin:
            project.git("remote", "add", "origin", origin)
        said = CliRunner().invoke(cli, ["init", *flags], catch_exceptions=False).stdout
        written = (project.root / ".github/workflows/flakewarden.yml").read_text()
        uses = yaml.safe_load(written)["jobs"]["work"]["steps"][-1]["uses"]
        assert f"uses: {uses}\n" in said
        assert "s3cret" not in said + written
        return uses, said

    return call


@pytest.mark.parametrize(
    ("record", "origin", "uses"),
    [
        (from_git("https://me:s3cret@github.com/tools/warden.git"), SHOP, THEIRS),
        (from_git("https://s3cret@GitHub.com/tools/warden/?k=s3cret"), None, THEIRS),
        (from_git("ssh://git@ssh.github.com:443/tools/warden"), SHOP, THEIRS),
        (from_git("https://github.a.test/tools/warden"), "git@github.a.test:acme/shop", THEIRS),
        # On the repository's host, `tools` may be a stranger.
        (from_git("https://gitlab.com/tools/warden"), SHOP, OWN),
        (from_git("https://github.a.test/tools/warden"), SHOP, OWN),
        (from_git("https://github.com/tools/warden"), "https://s3cret@a.ghe.com/acme/shop", OWN),
        (from_git("https://github.com/tools/warden"), "git@git.a.test:acme/shop", UNNAMED_ACTION),
        (from_git("https://gitlab.com/tools/warden"), None, UNNAMED_ACTION),
        (from_git("https://github.com/a/b", subdirectory="c"), SHOP, OWN.replace(COMMIT, "main")),
        ({"url": "https://github.com/a/b.whl"}, SHOP, OWN.replace(COMMIT, "main")),
        ({"url": "file:///gone", "dir_info": {}}, SHOP, OWN.replace(COMMIT, "main")),
        ({}, "git@gitlab.com:acme/shop.git", UNNAMED_ACTION),
        ({}, "/srv/github.com/shop", UNNAMED_ACTION),
    ],
)
def test_it_is_where_this_copy_came_from_or_else_the_owners(init, record, origin, uses):
    named, said = init(record, origin)
    assert named == uses
    assert ("1. Push Flakewarden" in said) == (uses != THEIRS)
    assert "dependencies to .github/workflows/flakewarden.yml" in said


def test_a_clone_gives_its_origin_and_head(init, tmp_path):
    clone = Project(tmp_path / "a clone")
    clone.commit({"a": ""})
    clone.git("remote", "add", "origin", "https://s3cret@github.com/tools/warden")
    uses, _ = init({"url": clone.root.as_uri(), "dir_info": {}}, SHOP)
    assert uses == THEIRS.replace(COMMIT, clone.git("rev-parse", "HEAD").strip())


def test_the_flag_wins(init):
    uses, _ = init(from_git("https://github.com/tools/warden"), SHOP, "--action", "a/b.c@rel/1.0")
    assert uses == "a/b.c/deploy/action@rel/1.0"


@pytest.mark.parametrize("wrong", ["", "a/b", "b@v1", "a/b@v1\nrun: x", "https://s3cret@h/a/b@v1"])
def test_a_wrong_flag_writes_nothing(init, project, wrong):
    with pytest.raises(BadInput, match="OWNER/REPO@REF") as refusal:
        init({}, SHOP, "--action", wrong)
    assert "s3cret" not in str(refusal.value)
    assert not (project.root / ".github").exists()
