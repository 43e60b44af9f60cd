"""Traces a lead to the project's lines at which a clock, a generator or the like comes in."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.attempts.shims import read_builtin
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.diagnosis.experiment import Experiment, Stopped
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.tracing import entry_wording as wording
from flakewarden.checks.diagnosis.tracing.entry_answer import Site, Watch, read_sites
from flakewarden.checks.diagnosis.tracing.entry_runs import Runs
from flakewarden.checks.runs.abilities import Ability

Finding = tuple[Sequence[Site], str]  # with the sentence that says how they were shown

_PORT_TAKEN = re.compile("address already in use", re.IGNORECASE)
_BY_SHIM: dict[str, Watch] = {
    "new-year": "shift",
    "leap-day": "shift",
    "month-end": "shift",
    "stall": "stall",
    "pause": "work",
    "offline": "network",
    "isolated": "network",
    "seed": "generator",
}


def trace_entries(experiment: Experiment, probes: Probes, lead: Lead) -> Lead:
    watch = _watch_for(lead)
    if not (watch and probes.language and Ability.PRELOAD in probes.abilities):
        return lead
    with suppress(Stopped):
        for sites, sentence in _FINDERS[watch](Runs(experiment, lead, probes.language, watch)):
            culprits = (*lead.culprits, *(_culprit(lead, site) for site in sites))
            lead = replace(lead, culprits=culprits, evidence=(*lead.evidence, sentence))
    return lead


def _watch_for(lead: Lead) -> Watch | None:
    """What the lead's probe changes, beside its control."""
    own, other = lead.probe.conditions, lead.control.conditions
    if own.preload and own.preload != other.preload:
        return _BY_SHIM.get(read_builtin(own.preload).kind)
    differences: dict[Watch, bool] = {
        "zone": own.env.get("TZ") != other.env.get("TZ"),
        "set": own.env.get("PYTHONHASHSEED") != other.env.get("PYTHONHASHSEED"),
        # An earlier execution may also have left the port taken.
        "resource": own.copies > other.copies or bool(_PORT_TAKEN.search(lead.failure.message)),
        "load": own.load > other.load,
    }
    return next((watch for watch, differs in differences.items() if differs), None)


def _culprit(lead: Lead, site: Site) -> Culprit:
    return Culprit(
        kind=site.kind,
        name=site.name,
        file=site.stack[-1].file,
        line=site.stack[-1].line,
        test=lead.failure.test if site.in_test else None,
        stack=site.stack,
        clues=site.clues,
    )


def _watched(runs: Runs) -> list[Site]:
    seen = runs.failing()
    return list(read_sites(seen.traced).values()) if seen else []


def _undone(runs: Runs, sites: Sequence[Site]) -> Iterator[Finding]:
    if guilty := runs.guilty(sites):
        yield guilty, wording.undone(runs.watch, guilty, runs.proof)


def _with_those_of_a_pass(runs: Runs) -> tuple[list[Site], dict[str, Site]]:
    """The sites of a failing run, then those that only a passing run gets as far as; and its."""
    if not (seen := runs.failing()):
        return [], {}
    control = runs.run(runs.lead.control)
    failing, passing = read_sites(seen.traced), read_sites(control.traced)
    # The search leans to the end of the list.
    sites = [site for site in passing.values() if site.id not in failing] + [*failing.values()]
    return sites, passing if control.outcome == "passed" else {}


def _shifted(runs: Runs) -> Iterator[Finding]:
    yield from _undone(runs, _with_those_of_a_pass(runs)[0])


def _zone(runs: Runs) -> Iterator[Finding]:
    runs.passing = {"zone": runs.lead.control.conditions.env.get("TZ", "UTC")}
    yield from _shifted(runs)


def _generator(runs: Runs) -> Iterator[Finding]:
    runs.passing = {"seed": read_builtin(runs.lead.control.conditions.preload or "").number}
    yield from _shifted(runs)


def _set(runs: Runs) -> Iterator[Finding]:
    sites, passing = _with_those_of_a_pass(runs)
    runs.passing = {"orders": {site.id: site.orders for site in passing.values()}}
    # Not those that had the same order when it passed, as sets of numbers do.
    differing = [s for s in sites if s is passing.get(s.id) or not _is_alike(s, passing.get(s.id))]
    if guilty := runs.guilty(differing):
        yield guilty, wording.reordered(guilty, runs.proof, is_sorted=not passing)


def _is_alike(site: Site, other: Site | None) -> bool:
    return other is not None and site.orders == other.orders


def _resource(runs: Runs) -> Iterator[Finding]:
    sites, passing = _with_those_of_a_pass(runs)
    # A name that is new in each run is private already, and a folder stands for what it holds.
    fixed = [passing[site.id] for site in sites if site.id in passing] if passing else sites
    tops = [one for one in fixed if not any(one.id.startswith(f"{s.id}/") for s in fixed)]
    yield from _undone(runs, tops)


def _stall(runs: Runs) -> Iterator[Finding]:
    """The lead's own runs differed in the stall alone, so they show the reading before it."""
    sites = _watched(runs)
    if stalled := [site for site in sites if site.is_stalled][:1]:
        yield stalled, wording.stalled(stalled[0])
        for guilty, sentence in _undone(runs, sites):
            yield [site for site in guilty if site not in stalled], sentence


def _load(runs: Runs) -> Iterator[Finding]:
    sites = _watched(runs)
    for kind in ("sleep", "clock"):
        for finding in _undone(runs, [site for site in sites if site.kind == kind]):
            yield finding
            return


def _work(runs: Runs) -> Iterator[Finding]:
    sites = _watched(runs)
    for kind in ("sleep", "work") if runs.lead.mechanism == "fixed-sleep" else ("work",):
        yield from _undone(runs, [site for site in sites if site.kind == kind])


def _network(runs: Runs) -> Iterator[Finding]:
    """Nothing is let through beyond this machine. There, the refusal's own error is followed."""
    if not (seen := runs.failing()):
        return
    sites = list(read_sites(seen.traced).values())
    if local := list(_undone(runs, [site for site in sites if site.is_local])):
        yield from local
        return
    text = "".join(failure.message + failure.text for failure in seen.failures)
    if raised := [site for site in sites if f"[{site.id}]" in text]:
        yield raised, wording.raised(raised)
    elif len(sites) == 1:
        yield sites, wording.only_refusal(sites[0])


_FINDERS: dict[Watch, Callable[[Runs], Iterator[Finding]]] = {
    "shift": _shifted,
    "zone": _zone,
    "generator": _generator,
    "set": _set,
    "resource": _resource,
    "stall": _stall,
    "load": _load,
    "work": _work,
    "network": _network,
}
