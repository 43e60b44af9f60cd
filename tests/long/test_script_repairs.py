"""From a leak in jest or vitest to the patch that `fix` chooses for it."""

import json

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.fix.choice import choose
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy
from tests.door import POLICY, Door

LEANS = """\
describe('cart', () => {
  const cart = [];

  it('adds', () => {
    cart.push('tea');
    expect(cart).toContain('tea');
  });

  it('counts', () => {
    expect(cart.length).toBe(1);
  });
});
"""
POLLUTES_ITSELF = """\
import { describe, expect, it } from 'vitest'

describe('cart', () => {
  let next = 0

  it('counts', () => {
    next += 1
    expect(next).toBe(1)
  })
})
"""


@pytest.mark.parametrize(
    ("framework", "text", "culprit", "added"),
    [
        ("jest", LEANS, ("cart", 5), ["+    cart = [];", "+    cart.push('tea');"]),
        ("vitest", POLLUTES_ITSELF, ("next", 7), ["+  beforeEach(() => {", "+    next = 0"]),
    ],
    ids=["leans", "pollutes itself"],
)
def test_the_state_is_named_and_a_patch_passes_the_trials(
    tmp_path, monkeypatch, node_modules, framework, text, culprit, added
):
    door = Door(tmp_path)
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    (door.root / "node_modules").symlink_to(node_modules)
    manifest = json.dumps({"scripts": {"test": framework}})
    files = {".gitignore": "node_modules", "package.json": manifest, "a.test.js": text}
    request = JobRequest(
        test="a.test.js > cart > counts",
        commit=door.commit(POLICY | files),
        conditions=Conditions(),
        policy=Policy(),
    )
    repair = choose(request, Checkout(door.root))
    assert [(one.name, one.line) for one in repair.diagnosis.culprits] == [culprit]
    assert repair.outcome == "chosen", repair.refusals
    assert set(added) <= set(repair.patch.diff.splitlines())
