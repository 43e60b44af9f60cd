"""The files at the project's top that an installed Flakewarden needs too.

In a checkout they are links. A wheel has copies, which pyproject.toml lists.
"""

from importlib.resources import files


def shipped(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
