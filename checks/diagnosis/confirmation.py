"""From a failure under a probe to a lead that chance does not explain."""

from dataclasses import replace

from flakewarden.checks.attempts import Count
from flakewarden.checks.diagnosis.experiment import Experiment, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.runs.upload import Failure


def unconfirmed(probe: Probe, control: Probe, failure: Failure) -> Lead:
    """What one failure suggests."""
    return Lead(
        mechanism=probe.mechanism,
        probe=probe,
        control=control,
        conditions=probe.conditions,
        count=Count(runs=1, failed=1),
        failure=failure,
        evidence=(),
    )


def confirm(
    experiment: Experiment, lead: Lead, *, always: bool = False, at_once: bool = False
) -> Lead | None:
    """The lead with its count and its evidence.

    With `always`, one pass under it refutes it. `at_once` is for a lead that load cannot explain.
    """
    compared = lead.probe, lead.control, location_of(lead.failure)
    with experiment.holding(lead):
        contrast = experiment.confirm_at_once(*compared) if at_once else None
        contrast = contrast or experiment.confirm(*compared, always=always)
    if contrast is None:
        return None
    own, other = contrast.failed, contrast.control
    sentence = (
        f"It failed {own.failed} of {own.runs} runs {lead.probe.name}, and {other.failed} of "
        f"{other.runs} {lead.control.name} (probability by chance: {float(contrast.chance):.2g})."
    )
    return replace(lead, count=own, evidence=(sentence, *lead.evidence))


def name_the_wait(experiment: Experiment, probes: Probes, found: Lead) -> Lead:
    """Where late work fails the test, tells a sleep that is too short from no wait at all."""
    if found.mechanism != "fixed-sleep":
        return found
    with experiment.holding(found):
        seen = experiment.run(probes.waiting_longer)
    if seen.outcome == "passed":
        note = "It passed again once its own sleeps and time-outs were longer too."
        return replace(found, evidence=(*found.evidence, note))
    note = "Longer sleeps and time-outs did not help: nothing waits for that work."
    return replace(found, mechanism="unawaited-async", evidence=(*found.evidence, note))
