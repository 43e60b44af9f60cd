"""`doctor` on a runner workflow that installs too little."""

import pytest
import yaml

from flakewarden.bot.doctor.repository import examine_repository
from tests import own_steps

RUNNER = ".github/workflows/flakewarden.yml"
PIP = '"$RUNNER_TEMP/flakewarden-tool/bin/pip"'
SOURCE = "${{ vars.FLAKEWARDEN_SOURCE }}"
SOUND = own_steps.RUNNER.replace("@v4", "@v7").replace(
    "    steps:", "    timeout-minutes: 60\n    steps:"
)


def finding(text):
    found = examine_repository({RUNNER: text.encode()}.get, [RUNNER])
    [one] = [one for one in found if one.code.startswith("runner")]
    return one


@pytest.mark.parametrize(
    ("script", "lacks"),
    [
        (f'{PIP} install --quiet "${{SOURCE:?set the variable FLAKEWARDEN_SOURCE}}"', True),
        ('pipx install "$SOURCE"', True),
        (f"uv tool install \\\n  {SOURCE}", True),
        ('pip install ".[all]" && pip3 install "${SOURCE}"', True),
        ('pip install "$SOURCE"  # not flakewarden[runner]', True),
        ("pip install \"$SOURCE\" 'flakewarden[runner]'", False),
        ('pipx install "flakewarden[runner] @ $SOURCE"', False),
        ('uv pip install "$SOURCE[all]"', False),
        ('pip install "$WANTED"', False),
        ('# pip install "$SOURCE"', False),
        (f"{PIP} install --upgrade pip", False),
    ],
)
def test_an_install_without_the_extra_is_a_problem(script, lacks):
    document = yaml.load(SOUND, yaml.BaseLoader)
    document["env"] = {"WANTED": f"flakewarden[server] @ {SOURCE}"}
    [step] = [one for one in document["jobs"]["work"]["steps"] if "Install" in one.get("name", "")]
    step["run"] = script
    found = finding(yaml.safe_dump(document))
    assert (found.level, found.code) == (
        ("problem", "runner-extra-missing") if lacks else ("ok", "runner")
    )


def test_the_mend_is_what_a_sound_install_does():
    extra = " 'flakewarden[runner]'"
    assert finding(SOUND).level == "ok"
    assert extra in finding(SOUND.replace(extra, "")).mend
