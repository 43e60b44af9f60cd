"""Commits with their accounts and files, and comparisons."""

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.records import Json, Pull, Refusal
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Routes
from flakewarden.bot.demo.standin.shapes import commits as shapes
from flakewarden.bot.demo.standin.shapes.accounts import links
from flakewarden.bot.demo.standin.shapes.issues import listed_pull

routes = Routes()
_MOST_FILES, _UNPAGED_COMMITS = 300, 250
_STATUS = {  # by whether the head is ahead, and behind
    (False, False): "identical",
    (True, False): "ahead",
    (False, True): "behind",
    (True, True): "diverged",
}


@routes.add("GET", REPO + "/commits", "contents")
def list_commits(call: Call) -> list[Json]:
    head = call.repo.store.resolve(call.query.get("sha", call.repo.default_branch))
    if head is None:
        raise Refusal(404, "Not Found")
    newest_first = history.between(call.repo.store, None, head)[::-1]
    return [shapes.commit(call.repo, sha) for sha in call.page(newest_first)]


@routes.add("GET", REPO + "/commits/{sha}/pulls", "pull_requests")
def list_pulls_behind(call: Call) -> list[Json]:
    def brought(pull: Pull) -> bool:
        if sha in pull.landed or on_default:
            return sha in pull.landed
        own = history.between(repo.store, pull.base_sha, pull.head)
        return (pull.open or pull.merged) and sha in own

    repo, sha = call.repo, call.repo.sha(call["sha"])
    on_default = sha in history.ancestors(repo.store, repo.tips[repo.default_branch])
    return [listed_pull(repo, pull) for pull in call.page(list(filter(brought, repo.pulls)))]


@routes.add("GET", REPO + "/commits/{ref}", "contents")
def get_commit(call: Call) -> Json:
    repo, sha = call.repo, call.repo.sha(call["ref"])
    parent = next(iter(repo.store.commits[sha].parents), None)
    return {**shapes.commit(repo, sha), "files": _diff(call, parent, sha)}


@routes.add("GET", REPO + "/compare/{basehead}", "contents")
def compare(call: Call) -> Json:
    repo, store = call.repo, call.repo.store
    base, head = map(store.resolve, call["basehead"].partition("...")[::2])
    if base is None or head is None:
        raise Refusal(404, "Not Found")
    shared = history.merge_base(store, base, head)
    if shared is None:
        raise Refusal(404, f"No common ancestor between {base} and {head}.")
    ahead, behind = history.between(store, base, head), history.between(store, head, base)
    paged = call.query.keys() & {"page", "per_page"}
    listed = call.page(ahead) if paged else ahead[-_UNPAGED_COMMITS:]
    shape = {
        **links(f"{repo.api_url}/compare/{base}...{head}", "diff html patch permalink"),
        "status": _STATUS[bool(ahead), bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": shapes.commit(repo, base),
        "merge_base_commit": shapes.commit(repo, shared),
        "commits": [shapes.commit(repo, sha) for sha in listed],
    }
    files = _diff(call, shared, head)  # nothing says that a later page is spared it
    if call.query.get("page", "1") == "1":
        shape["files"] = files
    return shape


def _diff(call: Call, before: str | None, after: str) -> list[Json]:
    files = shapes.files(call.repo, before, after)
    if len(files) > call.site.diff_limit:
        message = "Server Error: Sorry, this diff is taking too long to generate."
        raise Refusal(call.site.diff_status, message)
    return files[:_MOST_FILES]
