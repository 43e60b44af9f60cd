"""mocha."""

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Framework
from flakewarden.checks.runs.abilities import Ability


class Mocha(Framework):
    name = "mocha"
    label = "mocha"
    programs = ("mocha",)
    toolchain = node.NODE
    abilities = Ability(0)
    command = "mocha"
