"""`status`, `token` and `init`, against the running App."""

import json

import yaml

from tests.stories.driver import POLICY, TEST, lease_file


def ask(project, story, *arguments, **env):
    env = {"FLAKEWARDEN_URL": story.stage.url} | env
    return project.flakewarden("status", "--repo", story.repo.name, *arguments, env=env)


def test_status_prints_the_verdict_and_exits_by_it(story, project):
    story.flake()
    done = ask(project, story)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{story.repo.name}, main: 1 red\n")
    assert f"    /flake lease {TEST} <reason>\n" in done.stdout
    assert "Week of 2027-01-04" in done.stdout

    story.push("main", lease_file())
    done = ask(project, story, "total", "--json")
    assert (done.returncode, json.loads(done.stdout)["suspects"][0]["state"]) == (0, "owned")
    done = ask(project, story, "test_totl")
    assert (done.returncode, "the nearest" in done.stderr) == (2, True)


def test_a_token_reads_a_private_repository_until_it_is_revoked(begin, project):
    story = begin(private=True)
    settings = story.stage.service.settings
    host = {"FLAKEWARDEN_DATA_DIR": str(settings.data_dir)}
    if settings.database_url:
        host["FLAKEWARDEN_DATABASE_URL"] = settings.database_url.get_secret_value()
    assert ask(project, story).returncode == 2
    made = project.flakewarden("token", "create", story.repo.name, "--json", env=host)
    made = json.loads(made.stdout)
    assert ask(project, story, FLAKEWARDEN_TOKEN=made["token"]).returncode == 0
    listed = project.flakewarden("token", "list", story.repo.name, env=host).stdout
    assert (made["id"] in listed, made["token"] in listed) == (True, False)
    project.flakewarden("token", "revoke", story.repo.name, made["id"], env=host)
    assert "revoked" in ask(project, story, FLAKEWARDEN_TOKEN=made["token"]).stderr


def test_what_init_writes_gives_an_observing_check_and_working_hooks(story, project):
    done = project.flakewarden("init", "--solo", "--runs-on", "self-hosted, linux")
    assert "run: pytest" in done.stdout
    workflow = ".github/workflows/flakewarden.yml"
    written = {path: (project.root / path).read_text() for path in (POLICY, workflow)}
    assert yaml.safe_load(written[workflow])["jobs"]["work"]["runs-on"] == ["self-hosted", "linux"]
    story.push("main", written)
    story.flake()
    assert story.verdict() == ("neutral", "Observing: 1 red")
    assert len(story.repo.dispatched) == 1  # its diagnosis
    story.comment(story.issue(), "/flake measure total")
    assert len(story.repo.dispatched) == 2

    project.write({POLICY: 'mode = "enforce"\n'})
    assert "differs from ours" in project.flakewarden("init").stdout
    assert (project.root / POLICY).read_text() == 'mode = "enforce"\n'
    project.write({"ci/flake_leases.json": "{"})
    refused = project.shell("git add --all && git commit --message Leases")
    assert (refused.returncode, "ci/flake_leases.json, line 1" in refused.stderr) == (1, True)


def test_init_offers_lines_for_agents_and_adds_them_once(project):
    assert "init --agents" in project.flakewarden("init").stdout
    file = project.root / "AGENTS.md"
    assert not file.exists()
    file.write_bytes(b"# Ours\r\nKeep it short.")
    for _ in range(2):
        assert "init --agents" not in project.flakewarden("init", "--agents").stdout
    text = file.read_bytes()
    assert text.startswith(b"# Ours\r\nKeep it short.\r\n\r\n## Flaky tests\r\n")
    assert text.count(b"## Flaky tests") == 1
