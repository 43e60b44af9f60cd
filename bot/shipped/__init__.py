"""The files at the project's top that an installed Flakewarden needs too.

In a checkout they are links. A wheel has copies, which pyproject.toml lists.
"""

from importlib.resources import files

# The templates' `uses:`. No account can have this name, so a copied template runs nobody's code.
UNNAMED_ACTION = "<owner>/flakewarden/deploy/action@<commit>"


def shipped(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def shipped_workflow(name: str, action: str) -> str:
    return shipped(name).replace(UNNAMED_ACTION, action)
