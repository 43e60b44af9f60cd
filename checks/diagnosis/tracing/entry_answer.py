"""What the hooks that trace entries are told, and what they answer.

An **entry** is where a clock, a generator or the like comes into the project's code. The hooks
give each as a **site**, and undo those whose ids they are sent.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from flakewarden.checks.diagnosis.culprits import EntryKind, Frame

Watch = Literal["shift", "stall", "load", "zone", "generator", "set", "network", "resource", "work"]


class Site(BaseModel):
    """One thing that the hooks can undo. Its id is the same in every run."""

    model_config = ConfigDict(frozen=True)

    id: str
    kind: EntryKind
    name: str
    stack: tuple[Frame, ...] = Field(min_length=1)  # outermost first
    in_test: bool = True  # else it ran while modules were imported
    clues: dict[str, Any] = {}
    is_stalled: bool = False  # the process stood still after this reading
    is_local: bool = False  # the connection is to this machine, and may be let through
    orders: tuple[tuple[int, ...], ...] = ()  # of the sets taken here, as digests of their items


def orders(watch: Watch, undo: Sequence[str], passing: Mapping[str, Any]) -> dict[str, Any]:
    """A probe's `trace`. `passing` has the `zone`, `seed` or `orders` that undone lines get."""
    return {"entries": {"watch": watch, "undo": list(undo), **passing}}


def read_sites(traced: Mapping[str, Any]) -> dict[str, Site]:
    """By their ids, in the order in which a process reached them."""
    sites: dict[str, Site] = {}
    for key in sorted(key for key in traced if key.startswith("entry-")):
        with suppress(ValidationError):  # the project's code can write there too
            site = Site.model_validate(traced[key])
            sites.setdefault(site.id, site)
    return sites
