import shlex

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import frameworks_in, script_in
from flakewarden.bot.runner.frameworks.recording import Recording


@pytest.mark.parametrize(
    ("command", "frameworks"),
    [
        (".venv/bin/pytest -q", {"pytest"}),
        ("python3.12 -m pytest", {"pytest"}),
        ("uv run --frozen pytest", {"pytest"}),
        ("npx playwright test", {"playwright"}),
        (r"'node_modules\.bin\vitest.cmd' run", {"vitest"}),
        ("node node_modules/jest/bin/jest.js", {"jest"}),
        ("npm test", set()),
        ("make pytest", set()),
    ],
)
def test_frameworks_by_name(command, frameworks):
    assert {one.name for one in frameworks_in(shlex.split(command))} == frameworks


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("npm test", "npm"),
        ("pnpm -r test", "pnpm"),
        ("bash -c 'rspec'", "bash"),
        ("./ci/test.sh", "./ci/test.sh"),
        ("timeout 600 make check", "make"),
        ("env TZ=UTC npx run-s unit lint", "run-s"),
        ("bundle exec rake spec", "rake"),
        ("python ci/all.py", "ci/all.py"),
        ("bundle exec rspec spec/task", None),
        ("pnpm exec ava", None),
        ("./gradlew test", None),
        ("python -m pytest tests/make", None),
        ("python -m xmlrunner test_a.py", None),
        ("node --test test/a.js", None),
        ("ctest -R make", None),
    ],
)
def test_a_script_is_told_from_a_tool(command, script):
    assert script_in(shlex.split(command)) == script


def test_the_users_own_settings_come_first(tmp_path):
    own = {"PYTHONPATH": "src", "NODE_OPTIONS": "--no-warnings", "PW_TEST_REPORTER": "mine.js"}
    environ = Recording(tmp_path).environment(own)
    assert all(environ[name].startswith(value) for name, value in own.items())
    assert "NODE_OPTIONS" not in Recording(tmp_path).environment({}, [FRAMEWORKS["pytest"]])
