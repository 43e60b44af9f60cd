"""The sentences that say how an entry was shown."""

from collections.abc import Sequence

from flakewarden.checks.diagnosis.tracing.entry_answer import Site, Watch

_CLOCKS: dict[Watch, str] = {
    "shift": "read an ordinary day's clock",
    "zone": "used the time zone in which the test passes",
    "stall": "read a clock that left out the stall",
    "load": "read a clock that ran only while the process did",
}
_UNDONE = {
    "generator": "drew from the passing seed",
    "network": "could connect",
    "port": "stood for a free port in each copy",
    "path": "stood for a private path in each copy",
    "sleep": "waited longer",
    "work": "started work that was not late",
}


def _named(sites: Sequence[Site]) -> str:
    *others, last = (
        f"{'port ' if site.kind == 'port' else ''}{site.name} "
        f"at {site.stack[-1].file}:{site.stack[-1].line}"
        for site in sites
    )
    return f"{', '.join(others)} and {last}" if others else last


def _passed(runs: int, change: str) -> str:
    return f"Under the failing condition it passed {runs} of {runs} runs once {change}."


def undone(watch: Watch, sites: Sequence[Site], runs: int) -> str:
    kinds = dict.fromkeys(site.kind for site in sites)
    changes = (
        f"{_named([s for s in sites if s.kind == kind])} {_UNDONE.get(kind) or _CLOCKS[watch]}"
        for kind in kinds
    )
    return _passed(runs, ", and ".join(changes))


def reordered(sites: Sequence[Site], runs: int, is_sorted: bool) -> str:
    order = "sorted order" if is_sorted else "the order of the passing seed"
    return _passed(runs, f"{_named(sites)} came in {order}")


def stalled(site: Site) -> str:
    return f"The stall that fails it comes after {_named([site])}."


def raised(sites: Sequence[Site]) -> str:
    return f"The error that fails it is the one with which {_named(sites)} was refused."


def only_refusal(site: Site) -> str:
    return f"The only call of the project's that was refused is {_named([site])}."
