"""The git database: refs, commits, trees and blobs, and files by their path."""

import base64
import re

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.objects import FOLDER, SUBMODULE, Entry
from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import commits
from flakewarden.bot.demo.standin.state import WEB_FLOW

routes = Routes()
_CONTENT_BYTES, _FOLDER_ENTRIES = 1024 * 1024, 1000
# What `git check-ref-format` refuses.
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")


def _ref(call: Call, ref: str) -> Json:
    target = {"type": "commit", **commits.pointer(call.repo, call.repo.store.refs[ref])}
    url = f"{call.repo.api_url}/git/{ref}"
    return {"ref": ref, "node_id": f"R_{ref}", "url": url, "object": target}


def _branch(call: Call) -> str:
    branch = call["ref"].removeprefix("heads/")
    if branch == call["ref"] or f"refs/heads/{branch}" not in call.repo.store.refs:
        raise Refusal(422, "Reference does not exist")
    return branch


def _known(call: Call, commit: str) -> str:
    if commit not in call.repo.store.commits:
        raise Refusal(422, "Object does not exist")
    return commit


@routes.add("GET", REPO + "/git/ref/{ref}", "contents")
def get_ref(call: Call) -> Json:
    if f"refs/{call['ref']}" not in call.repo.store.refs:
        raise Refusal(404, "Not Found")
    return _ref(call, f"refs/{call['ref']}")


@routes.add("POST", REPO + "/git/refs", "contents")
def create_ref(call: Call) -> Reply:
    ref, refs = call.required("ref"), call.repo.store.refs
    if ref in refs:
        raise Refusal(422, "Reference already exists")
    nested = any(it.startswith(f"{ref}/") or ref.startswith(f"{it}/") for it in refs)
    if nested or _BAD_REF.search(ref) or not ref.startswith("refs/heads/"):
        raise Refusal(422, f"{ref} is not a valid ref name.")
    sha = _known(call, call.required("sha"))
    call.repo.push(ref.removeprefix("refs/heads/"), sha, call.site.bot)
    return Reply(201, _ref(call, ref))


@routes.add("PATCH", REPO + "/git/refs/{ref}", "contents")
def update_ref(call: Call) -> Json:
    repo, branch, sha = call.repo, _branch(call), _known(call, call.required("sha"))
    if not call.body.get("force") and repo.tips[branch] not in history.ancestors(repo.store, sha):
        raise Refusal(422, "Update is not a fast forward")
    repo.push(branch, sha, call.site.bot)
    return _ref(call, f"refs/heads/{branch}")


@routes.add("DELETE", REPO + "/git/refs/{ref}", "contents")
def delete_ref(call: Call) -> Reply:
    if _branch(call) == call.repo.default_branch:
        raise Refusal(422, "Cannot delete the default branch")
    call.repo.delete_branch(_branch(call), call.site.bot)
    return Reply(204)


@routes.add("GET", REPO + "/git/commits/{sha}", "contents")
def get_commit(call: Call) -> Json:
    if call["sha"] not in call.repo.store.commits:
        raise Refusal(404, "Not Found")
    return commits.git_commit(call.repo, call["sha"])


@routes.add("POST", REPO + "/git/commits", "contents")
def create_commit(call: Call) -> Reply:
    if call.required("tree") not in call.repo.store.trees:
        raise Refusal(422, "Tree SHA does not exist")
    parents = [_known(call, parent) for parent in call.body.get("parents", [])]
    author = call.body.get("author", {}).get("email")
    people = (author, author) if author else (call.site.bot, WEB_FLOW)
    sha = call.repo.write_commit(call.body["tree"], parents, call.required("message"), *people)
    return Reply(201, commits.git_commit(call.repo, sha))


def _find_tree(call: Call, name: str) -> str | None:
    store = call.repo.store
    if name in store.trees:
        return name
    commit = store.resolve(name)
    return store.commits[commit].tree if commit else None


def _tree(call: Call, tree: str, *, recursive: bool) -> Json:
    def row(path: str, entry: Entry) -> Json:
        kind = {FOLDER: "tree", SUBMODULE: "commit"}.get(entry.mode, "blob")
        size = {"size": len(store.blobs[entry.id])} if kind == "blob" else {}
        url = f"{call.repo.api_url}/git/{kind}s/{entry.id}"
        return {"path": path, "mode": entry.mode, "type": kind, "sha": entry.id, "url": url, **size}

    store = call.repo.store
    entries = list(store.walk(tree) if recursive else store.trees[tree].items())
    kept = entries[: call.site.tree_limit] if recursive else entries
    return {
        "sha": tree,
        "url": f"{call.repo.api_url}/git/trees/{tree}",
        "tree": [row(path, entry) for path, entry in kept],
        "truncated": len(kept) < len(entries),
    }


@routes.add("GET", REPO + "/git/trees/{ref}", "contents")
def get_tree(call: Call) -> Json:
    tree = _find_tree(call, call["ref"])
    if tree is None:
        raise Refusal(404, "Not Found")
    # Any value makes it recursive, even `false`.
    return _tree(call, tree, recursive="recursive" in call.query)


@routes.add("POST", REPO + "/git/trees", "contents")
def create_tree(call: Call) -> Reply:
    store, files = call.repo.store, {}
    if "base_tree" in call.body:
        base = _find_tree(call, call.body["base_tree"])
        if base is None:
            raise Refusal(422, "base_tree is not a valid tree oid")
        files = store.tree_files(base)
    for row in call.required("tree"):
        blob = store.add_blob(row["content"].encode()) if "content" in row else row["sha"]
        if blob in store.blobs:
            files[row["path"]] = Entry(row["mode"], blob)
        elif blob is not None or files.pop(row["path"], None) is None:
            raise Refusal(422, f"tree.sha {blob} is not a valid blob")
    return Reply(201, _tree(call, store.add_tree(files), recursive=False))


def _encoded(content: bytes) -> Json:
    # In lines, as GitHub sends it.
    return {"encoding": "base64", "content": base64.encodebytes(content).decode()}


def _raw(content: bytes) -> Reply:
    return Reply(200, content, {"Content-Type": "application/vnd.github.raw"})


@routes.add("GET", REPO + "/git/blobs/{sha}", "contents")
def get_blob(call: Call) -> Json | Reply:
    sha, content = call["sha"], call.repo.store.blobs.get(call["sha"])
    if content is None:
        raise Refusal(404, "Not Found")
    if call.wants_raw:
        return _raw(content)
    url = f"{call.repo.api_url}/git/blobs/{sha}"
    return {
        "sha": sha,
        "node_id": f"B_{sha}",
        "url": url,
        "size": len(content),
        **_encoded(content),
    }


@routes.add("POST", REPO + "/git/blobs", "contents")
def create_blob(call: Call) -> Reply:
    text = call.required("content")
    content = base64.b64decode(text) if call.body.get("encoding") == "base64" else text.encode()
    sha = call.repo.store.add_blob(content)
    return Reply(201, {"sha": sha, "url": f"{call.repo.api_url}/git/blobs/{sha}"})


def _content(call: Call, path: str, entry: Entry) -> Json:
    url = f"{call.repo.api_url}/contents/{path}"
    return {
        "type": "dir" if entry.mode == FOLDER else "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": entry.id,
        "size": len(call.repo.store.blobs.get(entry.id, b"")),
        "url": url,
        **dict.fromkeys(["git_url", "html_url", "download_url"]),
        "_links": {"self": url, "git": None, "html": None},
    }


@routes.add("GET", REPO + "/contents/{path}", "contents")
def get_content(call: Call) -> Json | list[Json] | Reply:
    store, path = call.repo.store, call["path"].strip("/")
    ref = call.query.get("ref", call.repo.default_branch)
    commit = store.resolve(ref)
    if commit is None:
        raise Refusal(404, f"No commit found for the ref {ref}")
    root = store.commits[commit].tree
    entry = {"": Entry(FOLDER, root), **dict(store.walk(root))}.get(path)
    if entry is None:
        raise Refusal(404, "Not Found")
    if entry.mode == FOLDER:
        inside = list(store.trees[entry.id].items())[:_FOLDER_ENTRIES]
        return [_content(call, f"{path}/{name}".lstrip("/"), it) for name, it in inside]
    content = store.blobs[entry.id]
    if call.wants_raw:
        return _raw(content)
    withheld = {"encoding": "none", "content": ""}
    given = withheld if len(content) > _CONTENT_BYTES else _encoded(content)
    return _content(call, path, entry) | given
