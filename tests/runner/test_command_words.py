import json
import shlex

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import early_stop, frameworks_in, step_after_tests
from flakewarden.bot.runner.frameworks.recording import Recording


@pytest.fixture
def folder(tmp_path):
    scripts = {"test": "tsc && npm run unit", "unit": "CI=1 jest", "all": "yarn jest && eslint ."}
    scripts |= {"e2e": "playwright install && playwright test", "old": "mocha"}
    scripts |= {"vi": "vitest run", "postvi": "size-limit"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    (tmp_path / "ci.sh").write_text("set -e\n# pytest first\npytest \\\n  -q\nmypy .\n")
    (tmp_path / "pom.xml").write_text("<modules><module>core</module></modules>")
    return tmp_path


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
    ("command", "step"),
    [
        ("npm test", None),
        ("npm run e2e", None),
        ("npm run missing", None),
        ("bash -eo pipefail -c 'pytest | tee log'", None),
        ("npm run all", "eslint ."),
        ("pnpm vi", "size-limit"),
        ("bash ci.sh", "mypy ."),
        ("./ci.sh", "mypy ."),
    ],
)
def test_steps_after_the_tests(folder, command, step):
    assert step_after_tests(shlex.split(command), folder) == step


@pytest.mark.parametrize(
    ("command", "stops"),
    [
        ("go test -failfast ./...", True),
        ("go test -x ./...", False),
        ("docker run image pytest -x", True),
        ("sh -c 'rspec --fail-fast=2'", True),
        ("npm run old -- -b", True),
        ("npm run old", False),
        ("mocha --bail=0", False),
        ("./gradlew test", True),
        ("./gradlew test --continue", False),
        ("mvn test", True),
        ("mvn test -pl core", False),
        ("mvn test -pl core -am", True),
    ],
)
def test_early_stops_that_a_report_would_not_show(folder, command, stops):
    assert bool(early_stop(shlex.split(command), folder)) == stops


def test_the_users_own_settings_come_first(tmp_path):
    own = {"PYTHONPATH": "src", "NODE_OPTIONS": "--no-warnings", "PW_TEST_REPORTER": "mine.js"}
    environ = Recording(tmp_path).environment(own)
    assert all(environ[name].startswith(value) for name, value in own.items())
    assert "NODE_OPTIONS" not in Recording(tmp_path).environment({}, [FRAMEWORKS["pytest"]])
