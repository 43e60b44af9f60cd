"""`flakewarden rehearse` takes a user's own project to a check on the stand-in."""

import re
import subprocess
import sys

FILES = {
    "test_coin.py": """\
        import os

        def test_heads(request):
            assert os.readlink("link") == "made" and os.path.exists("made")
            assert not request.config.option.verbose
        """,
    ".gitignore": "made\n",
}
TYPED = """\
ci
ci --verbose
approve
go 9
runer
!echo A coin. > README.md && git add README.md && git commit -qm "Add a README"
push HEAD
merge
/flake lease test_heads it minds the noise
go 4
approve
ci
merge
days 15
"""


def test_a_flake_turns_red_blocks_a_merge_and_is_leased_for_a_time(project):
    (project.root / "link").symlink_to("made")
    project.commit(FILES)
    done = subprocess.run(
        [sys.executable, "-m", "flakewarden", "rehearse", "--setup", "touch made", "--", "pytest"],
        cwd=project.root,
        env=project.environment({"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}),
        input=TYPED,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert re.findall(r"flakewarden on (\S+): (success|neutral|failure): (.*)", done.stdout) == [
        ("main", "success", "No flaky failures"),
        ("main", "failure", "1 red"),
        ("#4", "neutral", "1 owned"),
        ("main", "failure", "1 red"),
    ]
    assert re.findall(r"Not done: (.*)", done.stdout) == [
        "that is for a pull request. `go N` goes to one.",
        "`go` takes main, or a number up to 1.",
        "there is no command 'runer'. `help` lists them.",
        "the required check is waiting, so GitHub would not merge this.",
    ]
    assert "New pull request #2: Add a README" in done.stdout
    assert "#4 is merged." in done.stdout
    assert project.git("status", "--porcelain", "--ignored") == ""
