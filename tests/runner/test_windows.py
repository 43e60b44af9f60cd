"""What `run` and `upload` do for Windows, as far as another system can show it."""

import os
import sys

import pytest

from flakewarden.bot.cli.catalog import COMMANDS
from flakewarden.bot.cli.main import main
from flakewarden.bot.runner.ci.windows import in_one_byte, start_of
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Paths
from tests.jobs import job, junit, leases, whole


@pytest.fixture
def path(tmp_path, monkeypatch):
    for name in ("first/npm", "first/npm.cmd", "second/npm.exe", "second/go.exe", "w", "w.cmd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    return {"PATH": os.pathsep.join(["first", '"second"']), "COMSPEC": "cmd.exe"}


def test_a_program_is_found_as_cmd_would_find_it(path, tmp_path):
    assert start_of(["go", "a|b"], path) == (f"{tmp_path}/second/go.exe", ["go", "a|b"], path)
    assert "/first/npm.cmd" in start_of(["npm"], path)[1]
    assert f"{tmp_path}/w.cmd" in start_of(["./w"], path)[1]
    assert start_of(["./go"], path)[0] is None


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (r"src\a.test.js", r"src\a.test.js"),
        ("", '""'),
        ("adds|removes", '"adds|removes"'),
        ('say "a" & b', '"say ""a"" & b"'),
        ("my folder\\", r'"my folder\\"'),
        (r"a\"b", r'"a\\""b"'),
        ("%PATH%", '"%%cd:~,%PATH%%cd:~,%"'),
    ],
)
def test_a_batch_file_gets_its_arguments_as_they_were_given(path, word, written):
    program, line, _ = start_of(["npm", word], path)
    assert program == "cmd.exe"
    assert line.endswith(f' {written}"')


def test_a_line_break_would_end_the_command_and_is_refused(path):
    with pytest.raises(BadInput, match="line break"):
        start_of(["npm", "a\nb"], path)


def test_no_exit_code_becomes_a_success_or_a_failed_test():
    given = 0, 1, 255, 256, 257, -1, 0xC0000005, 0xC0000005 - 2**32, 0xC000013A
    assert list(map(in_one_byte, given)) == [0, 1, 255, 255, 255, 255, 139, 139, 130]


def test_upload_takes_powershells_exit_code_and_prints_utf_8_in_any_locale(project):
    project.commit(leases("C::größe"))
    project.write({"r.xml": whole(junit(größe="<failure/>", fine=""))})
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = job(project, "upload", "r.xml", "--exit-code", "-1073741819", env=env)
    assert (done.code, done.upload.exit_code) == (139, 139)
    assert "C::größe" in done.said


@pytest.mark.parametrize(
    ("reported", "file"),
    [
        (r"D:\a\shop\tests\test_a.py", "tests/test_a.py"),
        (r"D:\a\shop/tests/test_a.py", "tests/test_a.py"),
        (r"d:\a\Shop\tests", "tests"),
        (r"C:\Users\RUNNER~1\shop\tests\test_a.py", "tests/test_a.py"),
        ("/D:/a/shop/tests/test_a.py", "tests/test_a.py"),
        (r".\tests\test_a.py", "tests/test_a.py"),
    ],
)
def test_a_file_has_one_name_on_every_system(reported, file):
    assert Paths("D:/a/shop", lambda: ["tests/test_a.py"]).file(reported) == file


@pytest.mark.parametrize("name", [name for name, one in COMMANDS.items() if one.needs_posix])
def test_a_command_that_needs_posix_says_so(monkeypatch, capsys, name):
    monkeypatch.setattr(sys, "argv", ["flakewarden", name])
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(SystemExit, match="2"):
            main()
    assert f"`{name}` does not work on Windows" in capsys.readouterr().err
