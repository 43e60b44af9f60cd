"""Check runs, with the limits that GitHub puts on them."""

from flakewarden.bot.demo.standin.records import Check, Json, Refusal, invalid
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import checks as shapes
from flakewarden.bot.demo.standin.shapes.accounts import emit

routes = Routes()
_STATUSES = ("queued", "in_progress", "completed")
_CONCLUSIONS = "success failure neutral cancelled skipped timed_out action_required"
_TEXT_BYTES, _MESSAGE_BYTES, _TITLE_CHARACTERS = 65_535, 65_536, 255
_MOST_ANNOTATIONS, _MOST_ACTIONS = 50, 3


def _demand(condition: object, name: str, problem: str) -> None:
    if not condition:
        raise invalid("CheckRun", name, problem)


def _demand_size(holder: Json, names: tuple[str, ...], most: int) -> None:
    for name in names:
        size = len((holder.get(name) or "").encode(errors="replace"))
        _demand(size <= most, name, f"{name} exceeds a maximum bytesize of {most}")


def _validate(body: Json) -> None:
    status, conclusion = body.get("status", "queued"), body.get("conclusion")
    _demand(status in _STATUSES, "status", f"{status} is not a status that an App may set")
    _demand(conclusion in (None, *_CONCLUSIONS.split()), "conclusion", "conclusion is not allowed")
    _demand(conclusion or status != "completed", "conclusion", "conclusion wasn't supplied")
    _demand(len(body.get("actions", [])) <= _MOST_ACTIONS, "actions", "too many actions")
    if "output" not in body:
        return
    output = body["output"]
    _demand({"title", "summary"} <= output.keys(), "output", "title or summary wasn't supplied")
    _demand_size(output, ("summary", "text"), _TEXT_BYTES)
    annotations = output.get("annotations", [])
    problem = f"No more than {_MOST_ANNOTATIONS} items are allowed"
    _demand(len(annotations) <= _MOST_ANNOTATIONS, "annotations", problem)
    for it in annotations:
        _demand(it.get("path") and it.get("message"), "annotations", "path or message is blank")
        _demand(1 <= it.get("start_line", 0) <= it.get("end_line", 0), "annotations", "bad lines")
        _demand(len(it.get("title", "")) <= _TITLE_CHARACTERS, "annotations", "title is too long")
        _demand_size(it, ("message", "raw_details"), _MESSAGE_BYTES)


def _write(call: Call, check: Check) -> Json:
    body, output = call.body, call.body.get("output", {})
    for source, names in ((body, "name details_url external_id"), (output, "title summary text")):
        for name in source.keys() & names.split():
            setattr(check, name, source[name])
    check.annotations += output.get("annotations", [])
    check.writes += 1
    # GitHub does not promise that a completed run can be reopened, so here it cannot.
    check.conclusion = body.get("conclusion") or check.conclusion
    check.status = "completed" if check.conclusion else body.get("status", check.status)
    for action, happened in {
        "created": check.writes == 1,
        "completed": "conclusion" in body,
    }.items():
        if happened:
            shape = shapes.check_event(call.repo, check)
            emit(call.repo, "check_run", call.site.bot, action=action, check_run=shape)
    return shapes.check(call.repo, check)


def _check(call: Call) -> Check:
    for check in call.repo.checks:
        if check.id == int(call["id"]):
            return check
    raise Refusal(404, "Not Found")


@routes.add("POST", REPO + "/check-runs", "checks")
def create_check(call: Call) -> Reply:
    name, head = call.required("name"), call.required("head_sha")
    if head not in call.repo.store.commits:
        raise Refusal(422, f"No commit found for SHA: {head}")
    _validate(call.body)
    check = Check(call.site.new_id(), name, head, call.site.clock())
    call.repo.suites.setdefault(head, call.site.new_id())
    call.repo.checks.append(check)
    return Reply(201, _write(call, check))


@routes.add("PATCH", REPO + "/check-runs/{id}", "checks")
def update_check(call: Call) -> Json:
    _validate(call.body)
    return _write(call, _check(call))


@routes.add("GET", REPO + "/check-runs/{id}", "checks")
def get_check(call: Call) -> Json:
    return shapes.check(call.repo, _check(call))


@routes.add("GET", REPO + "/check-runs/{id}/annotations", "checks")
def list_annotations(call: Call) -> list[Json]:
    unset = dict.fromkeys(("start_column", "end_column", "title", "raw_details"))
    return [{**unset, "blob_href": "", **it} for it in call.page(_check(call).annotations)]


@routes.add("GET", REPO + "/commits/{ref}/check-runs", "checks")
def list_checks(call: Call) -> Json:
    def wanted(it: Check) -> bool:
        facts = {"check_name": it.name, "status": it.status, "app_id": str(call.site.app_id)}
        return all(call.query.get(name, value) == value for name, value in facts.items())

    head = call.repo.sha(call["ref"])
    checks = [check for check in call.repo.checks if check.head == head]
    if call.query.get("filter", "latest") == "latest":
        checks = list({check.name: check for check in checks}.values())
    checks = [check for check in reversed(checks) if wanted(check)]
    listed = [shapes.check(call.repo, check) for check in call.page(checks)]
    return {"total_count": len(checks), "check_runs": listed}
