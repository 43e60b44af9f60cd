"""What a survey found."""

from flakewarden.checks.commands import written_conditions
from flakewarden.checks.diagnosis import REMEDIES, Diagnosis, describe_rate
from flakewarden.checks.identity.trailers import Claim, write_claim
from flakewarden.checks.jobs.surveys import Survey, reusable
from flakewarden.checks.properties.replay import judge_replay
from flakewarden.handlers.views.markdown import say


def survey_reply(survey: Survey) -> str:
    findings, test = survey.findings, survey.task.tests[0].test
    values = {"survey": survey, "test": test, "rate": describe_rate}
    if findings.diagnosis:
        return say("surveys", "diagnosis", **values, **advice(test, findings.diagnosis))
    if findings.measurements:
        return say("surveys", "measurement", **values, found=findings.measurements[0])
    if findings.replay:
        return say(
            "properties",
            "reply",
            **values,
            replay=findings.replay,
            finding=judge_replay(findings.replay),
        )
    return say("surveys", "no_answer", **values)


def advice(test: str, found: Diagnosis | None) -> dict[str, object]:
    """The trailers for a fix, as far as a diagnosis can fill them in."""
    mechanism = found and found.mechanism
    causes = found.causes[:5] if found and mechanism else ()
    return {
        "found": found,
        "remedy": REMEDIES.get(mechanism or "", ""),
        "trailers": write_claim(Claim(test, causes or ("PATH",), None, mechanism or "MECHANISM")),
        "conditions": written_conditions(reusable(found.conditions)) if found else "",
    }
