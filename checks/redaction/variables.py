"""Which values of an environment are secret, where no workflow file says so."""

import re
from collections.abc import Collection, Iterator, Mapping

from flakewarden.checks.redaction.parts import (
    is_placeholder,
    names_credential,
    passwords_in,
    random_tokens,
)

_SHORTEST_UNEXPLAINED = 6
# What a system, a shell or a CI service says of itself and of the commit.
_ABOUT_THE_JOB = re.compile(
    r"(?:GITHUB|RUNNER|ACTIONS|AGENT|FLAKEWARDEN|PYTEST|PYTHON|NPM|XDG|LC|SSH|DEBIAN|DOTNET)_.*"
    r"|CI|USER(?:NAME|DOMAIN)?|LOGNAME|(?:HOST|COMPUTER)NAME|LANG(?:UAGE)?|(?:COLOR)?TERM|TZ|OS"
    r"|IMAGEOS|EDITOR|PROCESSOR_.*|NODE_(?:ENV|OPTIONS)|.*(?:_SHA|_COMMIT|_REF|_BRANCH|VERSION)"
)
# What tools and their set-up actions export. A password or a token in one is still found.
_OF_A_TOOL = re.compile(
    r"(?:UV|PIP|POETRY|PDM|HATCH|CONDA|CARGO|COMPOSE|COVERAGE|COV|JAVA|NODE|NVM|YARN|PNPM)_.*"
    r"|(?:PYTHON|TOX|RUST|VIRTUAL_ENV).*|GO(?:OS|ARCH|FLAGS|TOOLCHAIN)|CC|CXX|.*_REGION"
)
_VERSION = re.compile(r"v?\d+(?:\.\d+){1,2}")
_PATH = re.compile(r"(?:[~.]{0,2}/|[A-Za-z]:\\)[^+=]*")
# SORT_KEY=name and MAX_TOKENS=4096 are settings; ADMIN_PASSWORD=horse is none.
_WORD = re.compile(r"[a-z_]{1,11}|[A-Z_]{1,11}|[\d.]{1,7}")
_A_PASSWORD = re.compile(r"(?:PASS(?:W(?:OR)?D|PHRASE)?|PWD?|SECRET|TOKEN)$", re.IGNORECASE)
_WORKING_FOLDERS = ("PWD", "OLDPWD")


def credentials_in(environ: Mapping[str, str]) -> Iterator[str]:
    """Passwords inside values, tokens that look random, and values whose name gives them away."""
    for name, value in environ.items():
        value = value.strip()
        if names_credential(name) and name not in _WORKING_FOLDERS:
            is_setting = _WORD.fullmatch(value) and not _A_PASSWORD.search(name)
            yield from [] if is_setting or is_placeholder(value, name) else [value]
        elif not _PATH.fullmatch(value):
            yield from passwords_in(value)
            if not _ABOUT_THE_JOB.fullmatch(name.upper()):
                yield from random_tokens(value)


def unexplained_in(environ: Mapping[str, str], plain: Collection[str]) -> Iterator[str]:
    """Values that an earlier step or a workflow elsewhere may have set, and had masked.

    `plain` names the variables that the workflow files fill from no secret.
    """
    explained = {
        value.strip()
        for name, value in environ.items()
        if name in plain or any(one.fullmatch(name.upper()) for one in (_ABOUT_THE_JOB, _OF_A_TOOL))
    }
    for name, value in environ.items():
        value = value.strip()
        harmless = _PATH.fullmatch(value) or _VERSION.fullmatch(value) or value in explained
        if len(value) >= _SHORTEST_UNEXPLAINED and not harmless and not is_placeholder(value, name):
            yield value
