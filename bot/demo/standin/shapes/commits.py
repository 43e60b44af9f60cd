"""Commits, in the three shapes that GitHub has for them, and pushes."""

from collections import Counter

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.objects import SUBMODULE, Entry, Person
from flakewarden.bot.demo.standin.records import Json
from flakewarden.bot.demo.standin.shapes.accounts import repository, stamp, user
from flakewarden.bot.demo.standin.state import State, login_of, person

_NOTHING = "0" * 40
_PUSH_COMMITS = 2048


def pointer(repo: State, sha: str) -> Json:
    url = f"{repo.api_url}/git/commits/{sha}"
    return {"sha": sha, "url": url, "html_url": f"{repo.url}/commit/{sha}"}


def git_commit(repo: State, sha: str) -> Json:
    it = repo.store.commits[sha]
    unsigned = dict.fromkeys(["signature", "payload", "verified_at"])
    return {
        **pointer(repo, sha),
        "node_id": f"C_{sha}",
        "message": it.message,
        "author": {**it.author._asdict(), "date": stamp(it.at)},
        "committer": {**it.committer._asdict(), "date": stamp(it.at)},
        "tree": {"sha": it.tree, "url": f"{repo.api_url}/git/trees/{it.tree}"},
        "parents": [pointer(repo, parent) for parent in it.parents],
        "verification": {"verified": False, "reason": "unsigned", **unsigned},
    }


def commit(repo: State, sha: str) -> Json:
    def account(someone: Person) -> Json | None:
        login = login_of(someone)
        return user(repo.site, login) if login else None

    it, inner = repo.store.commits[sha], git_commit(repo, sha)
    outer = {key: inner.pop(key) for key in ("sha", "node_id", "html_url", "parents")}
    return {
        **outer,
        "url": f"{repo.api_url}/commits/{sha}",
        "comments_url": f"{repo.api_url}/commits/{sha}/comments",
        "commit": {**inner, "comment_count": 0},
        "author": account(it.author),
        "committer": account(it.committer),
    }


def simple_commit(repo: State, sha: str) -> Json:
    it = repo.store.commits[sha]
    return {
        "id": sha,
        "tree_id": it.tree,
        "message": it.message,
        "timestamp": stamp(it.at),
        "author": it.author._asdict(),
        "committer": it.committer._asdict(),
    }


def files(repo: State, before: str | None, after: str) -> list[Json]:
    """The files that differ. Line counts ignore the order of lines, and there is no patch."""

    def lines(entry: Entry | None) -> Counter[bytes]:
        if entry and entry.mode == SUBMODULE:
            return Counter([entry.id.encode()])
        return Counter(repo.store.blobs[entry.id].splitlines() if entry else [])

    def row(path: str) -> Json:
        was, now = lines(old.get(path)), lines(new.get(path))
        added, deleted = (now - was).total(), (was - now).total()
        return {
            "filename": path,
            "sha": (new.get(path) or old[path]).id,
            "status": "added" if path not in old else "modified" if path in new else "removed",
            "additions": added,
            "deletions": deleted,
            "changes": added + deleted,
            "blob_url": f"{repo.url}/blob/{after}/{path}",
            "raw_url": f"{repo.url}/raw/{after}/{path}",
            "contents_url": f"{repo.api_url}/contents/{path}?ref={after}",
        }

    old, new = repo.store.files(before), repo.store.files(after)
    return [row(path) for path in history.changed(old, new)]


def push(repo: State, branch: str, before: str | None, after: str | None, pusher: str) -> Json:
    def pushed(sha: str) -> Json:
        return {**simple_commit(repo, sha), "distinct": True, "url": f"{repo.url}/commit/{sha}"}

    known = before or repo.tips.get(repo.default_branch)
    commits = history.between(repo.store, known, after)[-_PUSH_COMMITS:]
    seconds = int(repo.at.timestamp())  # this event alone gives these dates as numbers
    return {
        "ref": f"refs/heads/{branch}",
        "before": before or _NOTHING,
        "after": after or _NOTHING,
        "created": before is None,
        "deleted": after is None,
        "forced": bool(before and after and before not in history.ancestors(repo.store, after)),
        "base_ref": None,
        "compare": f"{repo.url}/compare/{before or _NOTHING}...{after or _NOTHING}",
        "commits": [pushed(sha) for sha in commits],
        "head_commit": pushed(after) if after else None,
        "pusher": person(pusher)._asdict(),
        "repository": {**repository(repo), "created_at": seconds, "pushed_at": seconds},
    }
