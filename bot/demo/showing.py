"""Prints what people would read on GitHub, each in a frame."""

from difflib import unified_diff

from flakewarden.bot.demo.standin import Check, Issue, Pull, Repo, history
from flakewarden.bot.terminal import print_markdown


def show(heading: str, markdown: str) -> None:
    print(f"  ╭─ {heading}")
    print_markdown(markdown, "  │ ")
    print("  ╰─", flush=True)


def show_check(check: Check, where: str | Pull) -> None:
    name = f"#{where.number}" if isinstance(where, Pull) else where
    state = check.conclusion or "in progress"
    show(f"flakewarden on {name}: {state}: {check.title}", check.summary or "")


def show_issue(issue: Issue) -> None:
    kind = "Pull request" if isinstance(issue, Pull) else "Issue"
    show(f"{kind} #{issue.number}: {issue.title}", issue.body)


def show_patch(repo: Repo, pull: Pull) -> None:
    store = repo.store
    sides = store.files(history.merge_base(store, pull.base_sha, pull.head)), store.files(pull.head)
    for path in history.changed(*sides):
        contents = (store.blobs.get(side[path].id, b"") if path in side else b"" for side in sides)
        old, new = (content.decode(errors="replace").splitlines() for content in contents)
        show(path, "\n".join(["````diff", *[*unified_diff(old, new, lineterm="")][2:], "````"]))
