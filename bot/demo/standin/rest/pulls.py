"""Pull requests and their reviews."""

from flakewarden.bot.demo.standin.records import Json, Pull
from flakewarden.bot.demo.standin.rest.issues import select, update
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import issues as shapes

routes = Routes()


def _pull(call: Call) -> Pull:
    return call.repo.pull(int(call["number"]))


@routes.add("GET", REPO + "/pulls", "pull_requests")
def list_pulls(call: Call) -> list[Json]:
    def wanted(pull: Pull) -> bool:
        # GitHub ignores a `head` that names no owner.
        head = call.query.get("head", "")
        same_head = ":" not in head or head == f"{pull.fork or call.repo.owner}:{pull.ref}"
        return same_head and call.query.get("base", pull.base) == pull.base

    pulls = select(call, list(filter(wanted, call.repo.pulls)))
    return [shapes.listed_pull(call.repo, pull) for pull in pulls]


@routes.add("POST", REPO + "/pulls", "pull_requests")
def create_pull(call: Call) -> Reply:
    branch = call.required("head").removeprefix(f"{call.repo.owner}:")
    title, body = call.required("title"), call.body.get("body", "")
    pull = call.repo.open_pull(branch, call.required("base"), call.site.bot, title, body)
    return Reply(201, shapes.pull(call.repo, pull))


@routes.add("GET", REPO + "/pulls/{number}", "pull_requests")
def get_pull(call: Call) -> Json:
    pull = _pull(call)
    mergeable = call.repo.mergeable(pull) if pull.open else None
    return {**shapes.pull(call.repo, pull), "mergeable": mergeable}


@routes.add("PATCH", REPO + "/pulls/{number}", "pull_requests")
def update_pull(call: Call) -> Json:
    pull = _pull(call)
    update(call, pull)
    if call.body.get("base", pull.base) != pull.base:
        call.repo.retarget(pull, call.body["base"], call.site.bot)
    return shapes.pull(call.repo, pull)


@routes.add("GET", REPO + "/pulls/{number}/reviews", "pull_requests")
def list_reviews(call: Call) -> list[Json]:
    pull = _pull(call)
    return [shapes.review(call.repo, pull, review) for review in call.page(pull.reviews)]
