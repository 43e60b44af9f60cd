"""A flake in each framework, from a red check to an accepted fix, with the real tool."""

import shlex

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from tests.frameworks.sample import sample_of
from tests.stories.driver import POLICY, RUNNER
from tests.stories.real import Real
from tests.stories.runner import trailers

WITH_A_FLAKE = [one for one in FRAMEWORKS.values() if sample_of(one).flake]


@pytest.mark.parametrize("framework", WITH_A_FLAKE, ids=lambda one: one.name)
def test_a_flake_goes_from_red_to_an_accepted_fix(framework, begin, tmp_path, request):
    sample = sample_of(framework)
    flake, [cause] = sample.flake, sample.flake.fix
    story = begin(RUNNER | flake.files | {POLICY: "[reproduce]\nmin_runs = 5\n"})
    real = Real(story, tmp_path, shlex.split(sample.command))
    for above in (story.hub.folder, tmp_path):
        real.env |= sample.prepare(request, above)
    assert real.ci(TZ="Asia/Tokyo").returncode != 0
    assert real.ci(real.run, TZ="UTC").returncode == 0
    assert story.verdict() == ("failure", "1 red")

    pull = story.open_pr(flake.fix, trailers(flake.test, cause))
    story.comment(pull, "/flake reproduce env=TZ=Asia/Tokyo")
    done = real.work()
    assert done.returncode == 0, done.stdout + done.stderr
    assert real.ci(pull, TZ="Asia/Tokyo").returncode == 0
    assert story.verdict(pull) == ("success", "1 explained")
