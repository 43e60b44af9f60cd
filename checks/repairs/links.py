"""Whether a drawn value may get to the product, by the variables that pieces of a test share."""

from collections.abc import Iterable
from typing import NamedTuple


class Piece(NamedTuple):
    """A statement of the test, or a whole helper, fixture or hook."""

    variables: set[str]  # the tests' own, their helpers' names among them
    draws: bool
    uses_product: bool


def draws_meet_product(pieces: Iterable[Piece]) -> bool:
    """It errs towards yes: a shared variable links two pieces, whichever of them writes it."""
    apart = list(pieces)
    linked = [one for one in apart if one.draws]
    for piece in linked:
        linked += [one for one in apart if one.variables & piece.variables]
        apart = [one for one in apart if not one.variables & piece.variables]
    return any(one.uses_product for one in linked)
