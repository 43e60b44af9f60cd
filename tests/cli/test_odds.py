import json

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli.main import cli
from flakewarden.checks.errors import BadInput


def odds(arguments):
    return CliRunner().invoke(cli, ["odds", *arguments.split()], catch_exceptions=False)


@pytest.mark.parametrize(("look", "accepted"), [(1, True), (2, False)])
def test_counts_are_weighed(look, accepted):
    done = odds(f"--runs 50 --failures 7 --look {look} --json")
    assert json.loads(done.stdout) == {"probability": 0.006239826370048833, "accepted": accepted}
    assert done.exit_code == (0 if accepted else 1)


def test_a_refusal_says_what_it_takes():
    assert "It takes 7 failures." in odds("--runs 50 --failures 3").stdout


@pytest.mark.parametrize("rate", ["0.05", "5%", "3/60"])
def test_a_rate_gives_the_runs(rate):
    assert json.loads(odds(f"--rate {rate} --json").stdout) == {"runs_needed": 209}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--runs 50", "either"),
        ("--rate 5", "at most 1"),
        ("--rate nan", "at most 1"),
        ("--rate 1/0", "at most 1"),
        ("--rate 1e-9", "more than 100,000 runs"),
        ("--runs 5 --failures 6", "--failures"),
        ("--runs 999999999 --failures 6", "--runs"),
        ("--rate 0.5 --look 0", "--look"),
    ],
)
def test_bad_calls(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        odds(arguments)
