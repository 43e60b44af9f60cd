"""From a search, however it ended, to the diagnosis."""

from dataclasses import replace

from flakewarden.checks.attempts import bar
from flakewarden.checks.diagnosis.experiment import Experiment
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.model import Diagnosis, Tried, Unconfirmed
from flakewarden.checks.diagnosis.probes import PLAIN
from flakewarden.checks.diagnosis.rates import describe_rate, runs_to_ask
from flakewarden.checks.identity.ids import TestId

_FAILURES_IN_A_ROW = 3


def conclude(
    start: Diagnosis, experiment: Experiment, found: Lead | None, least_runs: int
) -> Diagnosis:
    """The diagnosis that the runs bear out. `least_runs` is the policy's minimum for a look."""
    count = found.count if found else experiment.plain
    conditions = found.conditions if found else start.conditions
    if count.failed:
        conditions = replace(conditions, runs=runs_to_ask(count, least_runs))
    lead = found or _worth_a_word(experiment)
    failure = lead.failure if lead else experiment.plain_failure
    unconfirmed = _unconfirmed(experiment, lead) if lead and not found else None
    evidence = [*lead.evidence] if lead else _without_a_finding(experiment)
    if lead and unconfirmed:
        evidence.insert(0, _not_confirmed(lead, unconfirmed))
    evidence += [
        f"It also failed {name}, but at another location: {location}."
        for location, name in experiment.other_locations.items()
    ]
    if start.untried:
        evidence.append(
            f"Left out, as its framework or command cannot run it so: {'; '.join(start.untried)}."
        )
    others, culprits = (found.others, found.culprits) if found else ((), ())
    # A fix may be made at a culprit, in the test, or in the other tests.
    files = [one.file for one in culprits]
    files.append(TestId.parse(start.test).file or (failure.file if failure else None))
    files += [TestId.parse(test).file for test in others]
    return start.model_copy(
        update={
            "mechanism": found and found.mechanism,
            "conditions": conditions,
            "runs": count.runs,
            "failed": count.failed,
            "evidence": tuple(evidence),
            "failure": failure,
            "causes": tuple(dict.fromkeys(filter(None, files))),
            "culprits": culprits,
            "polluters": () if found and found.leans else others,
            "leans_on": others if found and found.leans else (),
            "other_polluters": found.other_polluters if found else (),
            "fails_twice": bool(found and found.fails_twice),
            "unconfirmed": unconfirmed,
            "tried": tuple(
                Tried(name=name, runs=tally.runs, failed=tally.failed)
                for name, tally in experiment.tallies.items()
            ),
        }
    )


def _worth_a_word(experiment: Experiment) -> Lead | None:
    """The lead that the search had at its end, unless chance explains it as well."""
    if not (lead := experiment.pending):
        return None
    count, plain = experiment.tallies.get(lead.probe.name, lead.count), experiment.plain
    if 0 < plain.failed < plain.runs:
        return lead if count.failed == count.runs >= _FAILURES_IN_A_ROW else None
    return lead if count.failed else None


def _unconfirmed(experiment: Experiment, lead: Lead) -> Unconfirmed:
    count = experiment.tallies.get(lead.probe.name, lead.count)
    return Unconfirmed(
        mechanism=lead.mechanism,
        name=lead.probe.name,
        conditions=lead.conditions,
        runs=count.runs,
        failed=count.failed,
    )


def _not_confirmed(lead: Lead, count: Unconfirmed) -> str:
    passed = f", and passed {lead.control.name}" if count.name == PLAIN else ""
    return (
        f"It failed {count.failed} of {count.runs} runs {count.name}{passed}. "
        "The search ended before it could rule out chance."
    )


def _without_a_finding(experiment: Experiment) -> list[str]:
    plain, said = experiment.plain, []
    if plain.runs and not plain.failed:
        said.append(
            f"Alone it failed none of {plain.runs} run{'s' * (plain.runs > 1)}, "
            f"so its rate here is below {bar.remaining_rate(plain.runs):.1%} (95% confidence)."
        )
    elif plain.runs > 1 and plain.failed == plain.runs and experiment.passed_under:
        said.append(
            f"Alone it failed all {plain.runs} runs. It passed {experiment.passed_under}, "
            "but no run showed what it needs from there."
        )
    elif plain.runs > 1 and plain.failed == plain.runs:
        said.append(f"It failed all {plain.runs} runs: here it is broken, and not flaky.")
    elif plain.runs:
        said.append(f"Alone it {describe_rate(plain)}, and no condition changed that.")
    if not plain.failed:
        said += [
            f"It did fail {count.failed} of {count.runs} runs {name}, but no cause was confirmed."
            for name, count in experiment.tallies.items()
            if count.failed
        ]
    if experiment.stuck:
        said.append(f"Left out, as it hung or ended its process: {'; '.join(experiment.stuck)}.")
    if experiment.unpaired:
        said.append(
            f"Of the other tests and files, {experiment.unpaired} did not run right before it."
        )
    return said + [
        f"A run {name} was stopped at the limit for one run: --timeout, or a third of the budget."
        for name in sorted(experiment.too_slow)
    ]
