"""A repository's policy and workflows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import sha256

from flakewarden.bot.doctor.findings import Remark, ok, problem, warning
from flakewarden.bot.doctor.steps import examine_runner_steps, examine_test_steps
from flakewarden.bot.doctor.workflows import FOLDER, Workflow, WorkflowJob, read_workflow
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import DECISIONS_PATH, read_decisions
from flakewarden.checks.gate.leases import LEASES_PATH, read_leases
from flakewarden.checks.gate.policy import POLICY_PATH, Policy, read_policy
from flakewarden.checks.intake.outbox import ARTIFACT_PREFIX

Read = Callable[[str], bytes | None]

_PULL_EVENTS = {"pull_request", "pull_request_target"}
_AFTER_FAILURE = re.compile(r"always\(\)|!\s*cancelled\(\)")
_AS_PRINTED = "as `flakewarden init` prints it"


def examine_repository(read: Read, workflow_paths: Iterable[str]) -> list[Remark]:
    found = list(_unreadable(read))
    try:
        policy = read_policy(read(POLICY_PATH))
    except BadInput:
        policy = Policy()
    else:
        found += _policy(policy, read)
    workflows = {}
    for path in sorted(workflow_paths):
        if path.rpartition("/")[0] == FOLDER and path.endswith((".yml", ".yaml")):
            try:
                workflows[path] = read_workflow(path, read(path) or b"")
            except BadInput as error:
                message = f"{path} is not YAML, so it was not examined: {error}."
                found.append(warning("workflow-unreadable", message, "Mend its syntax."))
    runner = f"{FOLDER}/{policy.reproduce.workflow}"
    found += _runner(runner, workflows.pop(runner, None))
    return found + list(_test_workflows(workflows, policy))


def _unreadable(read: Read) -> Iterator[Remark]:
    readers = {POLICY_PATH: read_policy, LEASES_PATH: read_leases, DECISIONS_PATH: read_decisions}
    for path, reader in readers.items():
        try:
            reader(read(path))
        except BadInput as error:
            mend = f"Mend {path}. Until then nothing in it counts, and the check fails."
            yield problem("file-unreadable", f"{error}.", mend)


def _policy(policy: Policy, read: Read) -> Iterator[Remark]:
    if policy.mode == "observe":
        yield warning(
            "observing",
            "The policy is in observe mode, so the check blocks nothing.",
            f'When nothing is red, set `mode = "enforce"` in {POLICY_PATH}.',
        )
    else:
        yield ok("policy", "The policy loads, and enforces the check.")
    for shim in policy.shims:
        content = read(shim.path)
        if content is None or sha256(content).hexdigest() != shim.sha256:
            state = "is not there" if content is None else "has another SHA-256"
            message = f"The policy registers the shim {shim.path}, which {state}."
            yield problem("shim-differs", message, f"Correct its entry in {POLICY_PATH}.")


def _runner(path: str, workflow: Workflow | None) -> list[Remark]:
    if workflow is None:
        message = f"There is no {path}, so the App cannot reproduce a fix."
        return [warning("runner-missing", message, "`flakewarden init` writes it.")]
    jobs = [job for job in workflow.jobs if job.works]
    needs = {
        "a `workflow_dispatch` trigger with the input `job`": "job" in workflow.inputs,
        "`inputs.job` in its `run-name`": "inputs.job" in workflow.run_name,
        "a step that gives the action `job`, or runs `flakewarden work`": bool(jobs),
        "`id-token: write`": all(job.has_oidc for job in jobs),
        "the App's address, as `url` or FLAKEWARDEN_URL": all(job.has_address for job in jobs),
    }
    found = [
        problem(
            "runner-broken",
            f"{path} lacks {need}, so no runner can take a job.",
            "Add that, as in the workflow that `flakewarden init` writes.",
        )
        for need, met in needs.items()
        if not met
    ]
    if any(job.installs_base_only for job in jobs):
        message = f"{path} installs Flakewarden without [runner], which `flakewarden work` needs."
        mend = (
            """Name the extra after the source: `pip install "$SOURCE" 'flakewarden[runner]'`, """
            """or `pipx install "flakewarden[runner] @ $SOURCE"`."""
        )
        found.append(problem("runner-extra-missing", message, mend))
    found += [remark for job in jobs for remark in examine_runner_steps(job, path)]
    return found or [ok("runner", f"{path} can take the App's jobs.")]


def _test_workflows(workflows: Mapping[str, Workflow], policy: Policy) -> Iterator[Remark]:
    reporting = {}
    for path, workflow in workflows.items():
        jobs = [job for job in workflow.all_jobs(workflows) if job.reports]
        if jobs and set(workflow.events) != {"workflow_call"}:
            reporting[path] = [job for job in jobs if job.names_us] or jobs
    if not reporting and policy.workflows != ():
        yield problem(
            "nothing-reports",
            "No workflow uses the action, `flakewarden run` or `upload`, so the App sees no tests.",
            f"Add the CI step {_AS_PRINTED}. If another CI system reports, "
            f"set `workflows = []` in {POLICY_PATH}.",
        )
    for name in policy.workflows or ():
        if (path := f"{FOLDER}/{name.rpartition('/')[2]}") not in reporting:
            state = "reports no tests" if path in workflows else "is not there"
            message = f"The policy waits for the reports of {path}, which {state}."
            yield problem("workflow-awaited", message, f"Correct `workflows` in {POLICY_PATH}.")
    for path, jobs in reporting.items():
        repeated = workflows[path].repeated_jobs(workflows)
        yield from list(dict.fromkeys(_test_workflow(workflows[path], jobs, repeated))) or [
            ok("reports", f"{path} reports its tests.")
        ]
    events = {event for path in reporting for event in workflows[path].events}
    if reporting and not events & _PULL_EVENTS:
        message = "No workflow reports on pull requests, so a new flake is seen only once merged."
        yield warning("no-pull-request", message, "Add `pull_request:` under `on`.")
    if reporting and "push" not in events:
        message = "No workflow reports on a push, so the App lacks the default branch's test list."
        yield warning("no-push", message, "Add `push:` under `on`, for the default branch.")


def _test_workflow(
    workflow: Workflow, jobs: list[WorkflowJob], repeated: set[str]
) -> Iterator[Remark]:
    on_pulls = not _PULL_EVENTS.isdisjoint(workflow.events)
    for job in jobs:
        where = f"The job `{job.name}` of {workflow.path}"
        yield from examine_test_steps(job, where, on_pulls=on_pulls, repeated=job.name in repeated)
        if not job.has_address:
            message = f"{where} is not given FLAKEWARDEN_URL, so it cannot upload."
            key, table = ("url", "with") if job.uses_action else ("FLAKEWARDEN_URL", "env")
            mend = f"Add `{key}: ${{{{ vars.FLAKEWARDEN_URL }}}}` to the step's `{table}`."
            yield problem("no-url", message, mend)
        if not (job.has_oidc or job.sets("FLAKEWARDEN_TOKEN")):
            message = f"{where} lacks `id-token: write`, so it cannot upload."
            mend = "Give it `permissions: {contents: read, id-token: write}`."
            yield problem("no-id-token", message, mend)
        if not job.uses_action:
            yield from _artifact_step(job, where)
    if on_pulls and "merge_group" not in workflow.events:
        message = f"{workflow.path} does not run on `merge_group`, so a merge queue gets no report."
        yield warning("no-merge-group", message, "Add `merge_group:` under `on`.")


def _artifact_step(job: WorkflowJob, where: str) -> Iterator[Remark]:
    lost = "results are lost for forks and Dependabot, and while the App is down"
    condition = job.artifact_condition(ARTIFACT_PREFIX)
    if condition is None:
        message = f"{where} uploads no `{ARTIFACT_PREFIX}*` artifact, so {lost}."
        yield warning("no-artifact", message, f"Run the tests through the action, {_AS_PRINTED}.")
    elif not _AFTER_FAILURE.search(condition):
        message = f"{where} does not always upload its artifact, so some {lost}."
        yield warning("artifact-skipped", message, "Give that step `if: always()`.")
