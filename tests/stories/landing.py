"""A pull request that comes while many issues are being opened."""

OPENED_FIRST = 5


def writes_ahead_of_a_check(story, begin):
    """How many come between the pull request's event and its check, after `begin` is called."""
    hub, repo, writes = story.hub, story.repo, []

    def watch(exchange):
        if exchange.method == "GET":
            return
        if pulls:
            head = exchange.response.get("head_sha") if "/check-runs" in exchange.path else None
            writes.append(head)
        elif exchange.path.endswith("/issues") and len(story.expiry_issues) == OPENED_FIRST:
            repo.commit("topic", {"docs/a.md": "Words.\n"})
            pulls.append(repo.open_pull("topic"))
            hub.deliver()

    pulls = []
    hub.on_request.append(watch)
    try:
        begin()
    finally:
        hub.on_request.remove(watch)
    return writes.index(pulls[0].head)
