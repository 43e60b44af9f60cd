"""Writes in bulk are paced as GitHub asks. The clock here moves only while the App waits."""

from itertools import pairwise

from flakewarden.bot.github import GitHubApp
from flakewarden.handlers.ports.github import CheckRun


def test_a_few_writes_go_at_once_and_the_rest_a_second_apart(hub):
    now, sent = [0.0], []
    repos = [hub.create_repository(f"{owner}/shop", {"a": "a"}) for owner in ("busy", "quiet")]
    hub.on_request.append(lambda it: it.path.endswith("/check-runs") and sent.append(now[0]))

    def wait(seconds):
        now[0] += seconds

    credentials = {"app_id": hub.app_id, "private_key": hub.private_key, "api_url": hub.url}
    with GitHubApp(**credentials, clock=lambda: now[0], wait=wait) as github:
        for repo, times in zip(repos, (90, 1), strict=True):
            remote = github.remote(github.find(repo.name))
            for _ in range(times):
                remote.create_check(repo.sha("main"), CheckRun("success", "Title", "Summary"))

    gaps = [later - earlier for earlier, later in pairwise(sent)]
    assert gaps == [0] * 14 + [1] * 75 + [0]  # the last is another installation's
    assert sum(at <= 60 for at in sent) <= 80
