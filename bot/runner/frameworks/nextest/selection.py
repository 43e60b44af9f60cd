"""Which tests a run of the harness is for, and in what order, as nextest's configuration."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any

from flakewarden.bot.runner.frameworks.base import Launch
from flakewarden.bot.runner.frameworks.nextest.listing import Listed
from flakewarden.checks.identity.ids import TestId, is_inside

_HIGHEST, _LOWEST = 100, -100  # of its priorities
_PRIORITIES_SINCE = "0.9.91"


def following(
    launch: Launch, listing: Sequence[Listed], config: Mapping[str, Any]
) -> dict[str, Any]:
    """The configuration, with the launch's choice and order of tests in every profile."""
    own = _meant(launch.test, listing) if launch.test else []
    named = {one.identity: one for one in listing}
    first = [one for name in launch.after for one in _called(name, named)]
    is_all = launch.in_suite or not (launch.test or launch.after)
    chosen = {} if is_all else {"default-filter": _filterset([*first, *own])}
    if launch.order_seed is not None:
        ranks = _priorities([*first, *_shuffled(listing, launch.order_seed)])
    elif launch.one_process:
        ranks = [{"filter": _filterset(own), "priority": _LOWEST}, *_priorities(first)]
    else:
        ranks = []

    def steered(profile: Mapping[str, Any]) -> dict[str, Any]:
        # An override for a platform may have a default filter, which outranks its profile's.
        kept = (one for one in profile.get("overrides", ()) if not chosen.keys() & one.keys())
        return {**profile, **chosen, "overrides": [*ranks, *kept]}

    profiles = {name: steered(profile) for name, profile in config["profile"].items()}
    # An older version would ignore the order with a warning.
    needed = {"nextest-version": _PRIORITIES_SINCE} if ranks else {}
    return {**config, **needed, "profile": profiles}


def _meant(test: str, listing: Sequence[Listed]) -> list[Listed]:
    """The test of this identity, or else those that it may be a part of."""
    title = TestId.parse(test).title.casefold()
    return [one for one in listing if one.identity == test] or [
        one for one in listing if title in one.identity.casefold()
    ]


def _called(name: str, named: Mapping[str, Listed]) -> list[Listed]:
    """A test, or those of a module, a binary or a package."""
    if name in named:
        return [named[name]]
    return [one for identity, one in named.items() if is_inside(identity, name)]


def _shuffled(listing: Sequence[Listed], seed: int) -> list[Listed]:
    """Any two tests have one order on both sides, whatever tests the fix adds."""
    return sorted(listing, key=lambda one: sha256(f"{seed}:{one.identity}".encode()).digest())


def _priorities(tests: Sequence[Listed]) -> list[dict[str, Any]]:
    """Overrides that have them run in this order. In a long list, neighbours share a place."""
    size = len(tests) // (_HIGHEST - _LOWEST) + 1
    return [
        {"filter": _filterset(tests[at : at + size]), "priority": _HIGHEST - at // size}
        for at in range(0, len(tests), size)
    ]


def _filterset(tests: Iterable[Listed]) -> str:
    names = defaultdict(list)
    for one in tests:
        names[one.binary].append(one.name)
    each = (f"(binary_id({_any_of([at])}) & test({_any_of(own)}))" for at, own in names.items())
    return " | ".join(each) or "none()"


def _any_of(names: Iterable[str]) -> str:
    escaped = (re.sub(r"[^\w:]", lambda found: rf"\x{{{ord(found[0]):x}}}", one) for one in names)
    return f"/^(?:{'|'.join(escaped)})$/"
