"""What real workflows put round a test command: a script, tox, and a checkout in a subfolder."""

import pytest

from flakewarden.bot.runner.checkout import Checkout, NoCheckout
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.secrets import named_in


def test_a_credential_in_a_script_is_known_as_one_in_a_command_is():
    script = "cd api; API_TOKEN=one pytest --password \\\n 'two words'|tee log\necho it's done"
    found = named_in(["bash", "-c", script])
    assert list(found) == [("API_TOKEN", "one"), ("password", "two words")]


@pytest.mark.parametrize("table", ["testenv", "env_run_base", "tool.tox.env_run_base"])
def test_tox_is_told_to_pass_the_hook_on_in_each_form_of_its_settings(table, tmp_path):
    env = Recording(tmp_path).environment({})
    assert f"{table}.pass_env+=PYTHONPATH" in env["TOX_OVERRIDE"].split(";")


def test_a_checkout_below_the_step_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    (tmp_path / "app/.git").mkdir(parents=True)
    with pytest.raises(NoCheckout, match="`working-directory: app`"):
        Checkout.around(tmp_path)
