"""From a lead to its culprits, each shown by undoing it."""

from collections.abc import Callable

from flakewarden.checks.diagnosis.experiment import Experiment
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.tracing.entries import trace_entries
from flakewarden.checks.diagnosis.tracing.state import trace_state

# Gives the lead with its culprits, or as it was if it is not this tracer's kind or shows none.
Tracer = Callable[[Experiment, Probes, Lead], Lead]
TRACERS: tuple[Tracer, ...] = (trace_state, trace_entries)


def trace(experiment: Experiment, probes: Probes, lead: Lead) -> Lead:
    """The lead with the culprits of the first tracer that finds any."""
    traced = (tracer(experiment, probes, lead) for tracer in TRACERS)
    return next((one for one in traced if one.culprits), lead)
