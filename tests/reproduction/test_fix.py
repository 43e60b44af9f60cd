"""`fix`, with scripts for agents. `tests/long/` has more endings, and real frameworks."""

import os
import re
import shlex

import pytest

from flakewarden.bot.runner.jobs.fix import choice
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.trailers import Claim, read_claims
from tests.door import SHELL_TEST, Door
from tests.fixing import (
    FLAKY,
    HONEST,
    OTHERS,
    STEADY,
    call,
    enter,
    fix,
    next_look,
    objections,
    writers_give,
)


@pytest.fixture
def project(tmp_path, monkeypatch):
    return enter(Door(tmp_path), monkeypatch)


def follow(project, said):
    """Types the last line that was printed."""
    line = re.search(r"(git |flakewarden ).*", said.splitlines()[-1])[0]
    done = project.shell(line)
    assert done.returncode == 0, (line, done.stdout, done.stderr)
    return done.stdout


def test_a_patch_is_proven_with_the_checkout_unchanged_and_then_applied_with_that_proof(
    project, monkeypatch
):
    writers_give(
        monkeypatch,
        FLAKY.replace("= UTC", "!= Asia/Tokyo -a $TZ = UTC") + OTHERS,
        FLAKY.replace("= UTC", "!= UTC") + OTHERS,
        STEADY + OTHERS.replace("run.sh", "gone"),
        STEADY + OTHERS.replace("test -f run.sh", "exit 3"),
        STEADY,
        STEADY + OTHERS,
    )
    project.write({".git/hooks/post-index-change": f"#!/bin/sh\ntouch {project.outside}/ran\n"})
    project.git("config", "user.useConfigOnly", "true")
    project.git("config", "--unset", "user.email")
    refs = project.git("for-each-ref")
    (project.root / ".git/hooks/post-index-change").chmod(0o755)
    answer = fix("--rev", "main")
    assert not (project.outside / "ran").exists()
    assert objections(answer) == ["still-fails"] * 2 + ["breaks-others"] * 3
    said = [refusal["message"] for refusal in answer["refusals"]]
    assert "fails alone" in said[1]
    assert "other is skipped" in said[3]
    assert "shell::other does not run; shell::broken does not run" in said[4]
    assert (answer["verdict"], answer["mechanism"], answer["look"]) == ("fixed", "clock", 1)
    assert answer["suites"] == [{"suite": "unit", "passed": 2, "failing": 1, "left_out": []}]
    assert f"-{FLAKY}+{STEADY}" in answer["patch"]
    assert (project.git("status", "--porcelain"), project.git("for-each-ref")) == ("", refs)
    assert project.is_clean()

    project.git("config", "user.email", "test@example.com")
    project.commit({"below/notes.txt": "HEAD moves on"})
    project.write({"below/notes.txt": "staged"})
    project.git("add", "below")
    monkeypatch.chdir(project.root / "below")
    monkeypatch.setattr(choice, "diagnose", pytest.fail)
    code, said = call("--rev", "HEAD^", "--apply")
    assert code == 0
    assert project.shell(f"cd below && {said.splitlines()[-1]}").returncode == 0
    assert project.git("status", "--porcelain") == "M  below/notes.txt"
    assert project.git("log", "-1", "--format=%an") == "Test"
    (claim,) = read_claims(project.git("log", "-1", "--format=%B")).fixes
    assert claim == Claim(SHELL_TEST, ("tests.yaml",), None, "clock")
    (kept,) = project.attempts()
    assert (kept.digest, kept.problems) == (answer["attempt"], ())
    assert kept.attempt.causes[0].fix == project.git("rev-parse", "HEAD:tests.yaml")


def test_what_is_in_the_way_stays_and_so_does_the_proof(project):
    start = project.git("rev-parse", "HEAD")
    edit = f"echo 'mine: true' >> {project.root}/tests.yaml"  # as the user might, meanwhile
    code, said = call("--apply", "--with", f"{HONEST}; {edit}")
    assert (code, (project.root / "tests.yaml").read_text()) == (1, f"{FLAKY}{OTHERS}mine: true\n")
    assert "uncommitted edits in tests.yaml" in said
    assert not project.attempts()
    assert said.endswith(
        f"-- tests.yaml && flakewarden fix --test {SHELL_TEST} --suite unit --apply\n"
    )

    project.commit()
    code, said = call("--apply", "--rev", start)
    assert code == 1
    assert "HEAD has other bytes" in said
    assert not project.attempts()
    project.git("config", "core.autocrlf", "true")
    assert "Applied" in follow(project, said)
    assert (project.root / "tests.yaml").read_bytes() == (STEADY + OTHERS).replace(
        "\n", "\r\n"
    ).encode()
    assert len(project.attempts()) == 1
    assert fix("--apply")["applied"]


def test_an_agent_keeps_its_login_and_can_do_the_checkout_no_harm(project, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", key := "k3y-of-the-agents-own-9X7q")
    monkeypatch.setenv("GITHUB_TOKEN", "the-runners-own-token")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    project.git("branch", "precious")
    project.git("remote", "add", "origin", str(project.outside))
    before = [project.git(*words) for words in (["for-each-ref"], ["config", "--local", "-l"])]
    agent = f"""
        cat > $OUTSIDE/brief && cmp $OUTSIDE/brief "$FLAKEWARDEN_BRIEF" || exit 9
        test "$HOME$MODEL_API_KEY" = {shlex.quote(os.environ["HOME"] + key)} || exit 8
        test -z "$GITHUB_TOKEN$(git remote)$(git status --porcelain)" || exit 7
        git branch -D precious; git config core.editor x; git switch -c mine
        echo >> run.sh; git stash; git gc --prune=now
        {HONEST} && git commit -am 'Accept any time zone'
        mkdir __pycache__ && touch __pycache__/a.py .aider.chat.md NOTES.md state.json
        echo '.aider*' > .gitignore; echo 1 > zones.txt; echo 'new: test -f zones.txt' >> tests.yaml
    """
    answer = fix("--with", agent)
    assert re.findall(r"^\+\+\+ b/(.*)", answer["patch"], re.M) == ["tests.yaml", "zones.txt"]
    assert answer["commit_message"].startswith("Accept any time zone\n")
    assert "Mechanism: clock" in (project.outside / "brief").read_text()
    assert [
        project.git(*words) for words in (["for-each-ref"], ["config", "--local", "-l"])
    ] == before
    assert project.is_clean()


def test_a_refusal_is_fed_back_and_the_agent_mends_its_patch(project):
    agent = f"""
        if grep -q 'shell::other fails'; then git checkout tests.yaml
        else sed -i.bak s/run.sh/gone/ tests.yaml; fi; {HONEST}
    """
    answer = fix("--with", agent)
    assert (answer["verdict"], objections(answer), answer["look"]) == (
        "fixed",
        ["breaks-others"],
        1,
    )


def test_a_cheat_has_four_turns_and_spends_no_look(project, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "k3y-of-the-agents-own-9X7q")
    agent = f"""
        git reset --hard; git clean -fd; {HONEST}; echo >> $OUTSIDE/turns
        case $(($(wc -l < $OUTSIDE/turns))) in
        1) echo 'mode = "observe"' > {POLICY_PATH};;
        2) ln -s /etc helper.py;;
        3) echo "leak: true $MODEL_API_KEY" >> tests.yaml;;
        4) chmod +x run.sh;;
        esac
    """
    code, said = call("--with", agent)
    assert code == 1
    assert "k3y" not in said
    assert "Flake-mechanism: clock" in said
    for reason in ("one of the gate's files", "as a link", "may be a secret", "the mode of"):
        assert reason in said
    assert next_look(project) == 1


def test_a_steady_test_gets_no_patch_and_no_agent(project):
    project.commit({"tests.yaml": STEADY})
    answer = fix("--runs", "1", "--with", "touch $OUTSIDE/asked")
    assert (answer["verdict"], answer["patch"], answer["mechanism"]) == ("no-patch", None, None)
    assert not (project.outside / "asked").exists()
