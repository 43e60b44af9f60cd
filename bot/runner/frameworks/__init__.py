"""The test frameworks that Flakewarden knows: a folder and a line here for each.

Every `run` imports all of them, so they load only the standard library.
"""

from collections.abc import Iterable

from flakewarden.bot.runner.frameworks.base import Framework
from flakewarden.bot.runner.frameworks.go import Go
from flakewarden.bot.runner.frameworks.jest import Jest
from flakewarden.bot.runner.frameworks.maven import Maven
from flakewarden.bot.runner.frameworks.mocha import Mocha
from flakewarden.bot.runner.frameworks.nextest import Nextest
from flakewarden.bot.runner.frameworks.playwright import Playwright
from flakewarden.bot.runner.frameworks.pytest import Pytest
from flakewarden.bot.runner.frameworks.vitest import Vitest

# Where a folder shows two equally well, the later one is chosen.
FRAMEWORKS: dict[str, Framework] = {
    framework.name: framework
    for framework in (
        Pytest(),
        Mocha(),
        Jest(),
        Vitest(),
        Playwright(),
        Go(),
        Nextest(),
        Maven(),
    )
}
TOOLCHAINS = list(dict.fromkeys(one.toolchain for one in FRAMEWORKS.values()))


def in_words(frameworks: Iterable[Framework], conjunction: str) -> str:
    """Their labels, as a sentence lists them."""
    *others, last = (framework.label for framework in frameworks)
    return f"{', '.join(others)} {conjunction} {last}" if others else last
