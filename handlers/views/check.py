"""The Check Run: red first, and within GitHub's limits whatever the tests said."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import TypeVar

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.commands import quote
from flakewarden.checks.gate.leases import Lease, lease_end, write_lease
from flakewarden.checks.gate.leases.terms import ends_soon
from flakewarden.checks.jobs.measure import MeasureJob
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.reasons import because
from flakewarden.checks.review import Finding
from flakewarden.checks.runs.history import Run
from flakewarden.checks.text.spans import clipped
from flakewarden.checks.verdict import ClaimState, Facts, Suspect, Verdict
from flakewarden.checks.verdict.causes import MOST_LEASED
from flakewarden.checks.verdict.groups import MANY, RUNS_NAMED, Group, attempts_of, grouped
from flakewarden.checks.verdict.lease_drafts import rate_of
from flakewarden.checks.verdict.model import Elsewhere, Falsified, Unconfirmed
from flakewarden.checks.verdict.ways_on import ways_on
from flakewarden.handlers.ports.github import Annotation, CheckRun
from flakewarden.handlers.views import markdown
from flakewarden.handlers.views.hunts import screening_annotations, screening_sections
from flakewarden.handlers.views.jobs import advice
from flakewarden.handlers.views.links import Links
from flakewarden.handlers.views.markdown import MAX_BYTES, said, say
from flakewarden.handlers.warden import Warden

_MAX_ANNOTATIONS = 50
_LISTED = 20
_OF_MANY = 5
_RATE = re.compile(r"failed \d+ of [\d,]+ runs?(?! alone)")
_COMMAND_CHARS = 3_500  # a code block is cut at 4,000

_Item = TypeVar("_Item")


def render_check(warden: Warden, facts: Facts, verdict: Verdict) -> CheckRun:
    return CheckRun(
        details_url=warden.pages and links_of(warden, facts).to(),
        conclusion=verdict.conclusion,
        title=title(verdict),
        summary=fitted(Page(warden, facts, verdict).sections()),
        annotations=tuple(sorted(_annotations(facts, verdict), key=_urgency)[:_MAX_ANNOTATIONS]),
    )


def without_counts(check: CheckRun) -> CheckRun:
    """The check without the rates, which change with every run anywhere."""
    return replace(check, summary=_RATE.sub("", check.summary))


def unjudged_check(warden: Warden) -> CheckRun:
    summary = say("check", "unjudged")
    return CheckRun("failure", "Could not be judged", summary, details_url=warden.pages)


def links_of(warden: Warden, facts: Facts) -> Links:
    subject = facts.subject
    if subject.pull:
        return Links(warden.pages, {"pull": subject.pull})
    is_default = subject.branch == warden.repository.default_branch
    return Links(warden.pages, {} if is_default else {"branch": subject.branch})


def lease_issues(warden: Warden) -> dict[str, int | None]:
    """The number of each lease's issue, by the lease's test."""
    return {state.test_id: state.issue for state in warden.lease_states.all()}


def title(verdict: Verdict, listed: Mapping[str, int] | None = None) -> str:
    """The check's title. `listed` has the counts of a page that lists more than the check does."""
    waiting = [ask for ask in verdict.asks if not ask.granted]
    counts = {
        "red": len(verdict.in_state("red")),
        "owned": len(verdict.in_state("owned")),
        "explained": len(_explained_here(verdict)),
        "unconfirmed": len(verdict.unconfirmed),
        "flaky in pull requests": len(verdict.elsewhere),
        "latent": len(verdict.screening.latent),
        "awaiting approval": sum(not ask.problems for ask in waiting),
        "refused": sum(bool(ask.problems) for ask in waiting),
    }
    counts |= listed or {}
    faults = Counter(fault.code for fault in verdict.faults if fault.code != "latent")
    return str(say("check", "title", verdict=verdict, counts=counts, faults=faults))


def fitted(sections: Iterable[str], limit: int = MAX_BYTES) -> str:
    return markdown.fitted(sections, say("check", "cut"), limit)


class Page:
    """A verdict in Markdown, section by section."""

    def __init__(self, warden: Warden, facts: Facts, verdict: Verdict) -> None:
        self._warden = warden
        self._facts = facts
        self._verdict = verdict
        # Not on other pull requests, or every step of a job would rewrite all their checks.
        near = (job for job in facts.jobs if facts.subject.pull in (None, *job.pulls))
        self._awaited = [job for job in near if job.asked_in and job.is_under_way]
        self._issues = lease_issues(warden)

    def sections(self) -> Iterator[str]:
        verdict = self._verdict
        yield from map(self._falsified, verdict.falsified)  # the shrunk input, before any prose
        yield self._say("lead", blocking=sum(suspect.blocks for suspect in verdict.suspects))
        faults = [fault for fault in verdict.faults if fault.code not in ("falsified", "latent")]
        yield from self._listed([*verdict.awaited, *faults], said)
        if verdict.drift_consent:
            yield say("properties", "drift", consent=verdict.drift_consent)
        if verdict.fix_consent:
            yield self._say("fix_consent", consent=verdict.fix_consent)
        yield from self._asks()
        yield from (self.claim(state, verdict.findings) for state in verdict.claims)
        red = {suspect.history.identity for suspect in verdict.suspects if suspect.blocks}
        for one in verdict.shared:
            yield say("jobs", "shared", shared=one, is_red=not red.isdisjoint(one.tests))
        yield from self.red()
        yield from screening_sections(self._facts, verdict, self._warden.repository.url)
        others = [suspect for suspect in verdict.in_state("red") if not suspect.blocks]
        yield from self._listed(
            others, lambda one: self._say("not_blocking", suspect=one), "not_blocking_heading"
        )
        owned, explained = verdict.in_state("owned"), _explained_here(verdict)
        yield from self._listed(owned, partial(self._suspect, "owned"), "owned_heading")
        yield from self._listed(explained, partial(self._suspect, "explained"), "explained_heading")
        yield from self._not_red("elsewhere", verdict.elsewhere)
        yield from self._not_red("unconfirmed", verdict.unconfirmed)
        listed = [because("finding", finding=one) for one in verdict.findings if not one.blocking]
        yield from self._listed([*verdict.doubts, *verdict.notes, *listed], said, "notes_heading")

    def about_test(self, test: str) -> list[str]:
        verdict = self._verdict
        suspects = verdict.suspects_named(test)
        claims = [
            c for c in verdict.claims if any(s.history.answers_to(c.claim.test) for s in suspects)
        ]
        sections = [self._suspect(one.state, one) for one in suspects] + [*map(self.claim, claims)]
        for block, tests in (
            ("elsewhere", verdict.elsewhere),
            ("unconfirmed", verdict.unconfirmed),
        ):
            sections += self._not_red(block, [one for one in tests if one.history.answers_to(test)])
        failures = sum(len(one.rows) for one in self._facts.named(test))
        return sections or [say("replies", "no_suspect", test=test, failures=failures)]

    def claim(self, state: ClaimState, listed: Sequence[Finding] = ()) -> str:
        """A claim's section. `listed` are the review's findings that the page has already."""
        claim, look = state.claim, state.look
        stage = said(
            state.stage,
            state=state,
            look=look,
            test=claim.test,
            policy=self._verdict.gate.policy,
            locally=shlex.join(reproduce_words(state)),
            listed=listed,
            pages=links_of(self._warden, self._facts),
        )
        return self._say("claim", claim=claim, stage=stage)

    def _falsified(self, one: Falsified) -> str:
        locally = shlex.join(replay_words(one))
        return say("properties", "falsified", one=one, facts=self._facts, locally=locally)

    def _say(self, block: str, **values: object) -> str:
        common = {
            "facts": self._facts,
            "verdict": self._verdict,
            "url": self._warden.repository.url,
        }
        return say("check", block, **common, **values)

    def _listed(
        self, items: Sequence[_Item], line: Callable[[_Item], str], heading: str = ""
    ) -> Iterator[str]:
        if items and heading:
            yield self._say(heading)
        if items:
            yield self._say("list", lines=[*map(line, items[:_LISTED])], more=len(items) - _LISTED)

    def _asks(self) -> Iterator[str]:
        asks = sorted(self._verdict.asks, key=lambda ask: (ask.granted, not ask.problems))
        if not asks:
            return
        waiting = [ask for ask in asks if not (ask.consent.by or ask.problems)]
        refused = {str(one): one for ask in waiting for one in ask.consent.refused}
        yield from self._listed(asks, lambda ask: self._say("ask", ask=ask), "asks_heading")
        for ask in asks[:MANY]:
            codes = {getattr(one.details.get("problem"), "code", "") for one in ask.problems}
            if not isinstance(ask.row, Lease):
                continue
            if "expired" in codes and self._facts.author_is_bot:
                yield self._say("ask_again", test=ask.row.test_id)
            elif codes & {"no-date", "no-rate", "too-long", "expired"}:
                yield self._say("row_to_paste", row=write_lease(self._mended(ask.row)))
        if waiting:
            maintainer = any(ask.maintainer for ask in waiting)
            yield self._say("how_to_approve", maintainer=maintainer, refused=refused.values())

    def _mended(self, lease: Lease) -> Lease:
        today, policy = self._warden.today, self._verdict.gate.policy
        theirs = self._facts.named(lease.test_id)
        latest = lease_end(today, policy.lease_days)
        end = lease.expires_on if today <= lease.expires_on < latest else latest
        rate = lease.failure_rate or rate_of(theirs) or {"in_ci": "FAILURES/RUNS"}
        return replace(lease, leased_on=today, expires_on=end, failure_rate=rate)

    def red(self) -> Iterator[str]:
        groups, alone = grouped(self._verdict)
        apart = {suspect.name for suspect in alone}
        yield from (self._group(group, apart) for group in groups)
        yield from (self._suspect("red", one) for one in alone)

    def _group(self, group: Group, apart: set[str]) -> str:
        """A group's section. `apart` names the suspects that have their own, with the commands."""
        many = len(group.suspects) >= MANY
        shown = group.suspects[:_OF_MANY] if many else group.suspects
        told = [suspect for suspect in shown if suspect.name not in apart]
        told = told[:1] if many and group.failures else told  # so many are seldom each a flake
        whom = ", ".join(quote(suspect.name) for suspect in told)
        if many and told and group.kind != "run" and len(group.suspects) <= MOST_LEASED:
            whom = "cause=" + quote((group.kind == "file" and group.file) or told[0].name)
        return self._say(
            "group",
            whom=whom,
            group=group,
            lines=[one.name if many else self._suspect("member", one) for one in shown],
            many=many,
            told=told,
            trailers="\n".join(str(self.advice(suspect)["trailers"]) for suspect in told),
            runs=_named_runs(group.runs),
            adopted=self._warden.upkeep.adopted,
        )

    def _not_red(self, block: str, tests: Sequence[Unconfirmed | Elsewhere]) -> Iterator[str]:
        """A list of failures that block nothing, with the commands that take them off it."""
        yield from self._listed(tests, partial(self._entry, block), f"{block}_heading")
        if tests:
            seen = Counter(digest for one in tests for digest in {row.digest for row in one.rows})
            alike = (row for one in tests for row in one.rows if seen[row.digest] > 1)
            yield self._say(
                "off_the_list",
                by_fix=block == "elsewhere",
                test=tests[0].name,
                runs=_named_runs(attempts_of(alike)),
            )

    def _entry(self, block: str, one: Unconfirmed | Elsewhere) -> str:
        ids, scope = {row.id for row in one.rows}, self._facts.scope
        jobs = [job for job in self._facts.jobs_of(MeasureJob) if not ids.isdisjoint(job.about)]
        return self._say(
            block,
            one=one,
            pulls=sorted(set(filter(None, (scope.pull_of(row.run) for row in one.rows)))),
            job=next((job for job in reversed(jobs) if job.on_base), None),
        )

    def issue_of(self, suspect: Suspect) -> int | None:
        return self._issues.get(suspect.lease.test_id) if suspect.lease else None

    def is_repairable(self, suspect: Suspect) -> bool:
        """Whether to offer `/flake fix`."""
        is_coming = any(one.task.kind == "fix" for one in self._pending(suspect))
        is_coming = is_coming or any(one.code == "fix-absent" for one in suspect.reasons)
        return self._facts.has_runner and not (suspect.is_outside or is_coming)

    def _pending(self, suspect: Suspect) -> list[Job]:
        return [one for one in self._awaited if one.is_for(suspect.history)]

    def advice(self, suspect: Suspect) -> dict[str, object]:
        screened = (one for hunt in self._verdict.screening.hunts for one in hunt.flakes)
        own = (one for one in screened if one.mechanism and suspect.history.answers_to(one.test))
        found = self._facts.finding(suspect.history) or next(own, None)
        return advice(suspect.name, found, self._warden.repository.url)

    def _suspect(self, block: str, suspect: Suspect) -> str:
        lease = suspect.lease
        told, codes = self.advice(suspect), {reason.code for reason in suspect.reasons}
        issue, pages = self.issue_of(suspect), links_of(self._warden, self._facts)
        return self._say(
            block,
            suspect=suspect,
            codes=codes,
            reasons=[
                said(reason, test=suspect.name, owned=block == "owned", pages=pages)
                for reason in suspect.reasons
            ],
            owners=self._facts.code_owners(suspect.file),
            page=pages.test(suspect.name),
            **told,
            cause=told["found"] and say("jobs", "cause", **told),
            pending=self._pending(suspect),
            repairable=self.is_repairable(suspect),
            issue=issue,
            ways=ways_on(self._facts, suspect, has_issue=bool(issue)),
            soon=lease and ends_soon(lease.expires_on, self._warden.today),
        )


def reproduce_words(state: ClaimState) -> list[str]:
    """The command that takes a claim's look in a checkout."""
    claim, conditions = state.claim, state.look.task.conditions if state.look else Conditions()
    words = ["flakewarden", "reproduce", "--test", claim.test, "--fix", claim.fix[:12]]
    words += ["--parent", claim.parent[:12], *conditions.flags()]
    words += [word for cause in claim.causes for word in ("--cause", cause.path)]
    return words + [word for one in state.plan.older for word in ("--failed-on", one.commit[:12])]


def replay_words(one: Falsified) -> list[str]:
    return ["flakewarden", "replay", "--test", one.identity.test, "--seed", one.seed]


def _named_runs(runs: Sequence[Run]) -> list[str]:
    """The first of the runs, as many as one `/flake close` can show."""
    words = [f"run={run.ci.url or f'upload-{run.id}'}" for run in runs[:RUNS_NAMED]]
    ends = accumulate(len(word) + 1 for word in words)
    return words[: max(sum(end <= _COMMAND_CHARS for end in ends), 1)]


def _explained_here(verdict: Verdict) -> list[Suspect]:
    """The suspects that this very subject explains. One explained long ago is no news."""
    return [
        suspect
        for suspect in verdict.in_state("explained")
        if suspect.spent
        or any(r.details.get("own") or r.code == "possible-recurrence" for r in suspect.reasons)
    ]


def _annotations(facts: Facts, verdict: Verdict) -> Iterator[Annotation]:
    if verdict.conclusion is None:
        return
    for finding in verdict.findings:
        fails = finding.blocking and not verdict.observed
        yield Annotation(
            path=finding.path,
            line=max(finding.line, 1),
            level="failure" if fails else "warning" if finding.blocking else "notice",
            title=finding.rule.replace("-", " ").capitalize(),
            message=clipped(finding.message, 4_000),
        )
    yield from screening_annotations(verdict)
    for suspect in verdict.suspects:
        standing = suspect.uncovered or suspect.standing
        touched = suspect.file in facts.subject.paths
        if suspect.file and standing and (suspect.state == "red" or touched):
            row = standing[0].row
            yield Annotation(
                path=suspect.file,
                line=max(row.line or 1, 1) if row.file == suspect.file else 1,
                level="failure" if suspect.blocks and not verdict.observed else "warning",
                title=clipped(f"{suspect.state.capitalize()}: {suspect.name}", 255),
                # Not what the test said: GitHub lets nobody take an annotation back.
                message="The check's summary has this flaky test's failure, and the next step.",
            )


def _urgency(annotation: Annotation) -> int:
    return ("failure", "warning", "notice").index(annotation.level)
