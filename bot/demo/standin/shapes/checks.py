"""Check runs and their suites."""

from flakewarden.bot.demo.standin.records import Check, Json
from flakewarden.bot.demo.standin.shapes.accounts import app, dates, node, stamp
from flakewarden.bot.demo.standin.shapes.commits import simple_commit
from flakewarden.bot.demo.standin.shapes.issues import pulls_at
from flakewarden.bot.demo.standin.state import State


def suite(repo: State, head: str) -> Json:
    url = f"{repo.api_url}/check-suites/{repo.suites[head]}"
    branches = (name for name, tip in repo.tips.items() if tip == head and ":" not in name)
    return {
        **node(repo.suites[head]),
        **dates(repo.site.clock()),
        "url": url,
        "check_runs_url": f"{url}/check-runs",
        "head_sha": head,
        "head_branch": next(branches, None),
        "head_commit": simple_commit(repo, head),
        "before": None,
        "after": head,
        "status": "queued",
        "conclusion": None,
        "app": app(repo.site),
        "pull_requests": pulls_at(repo, head),
        "latest_check_runs_count": len({it.name for it in repo.checks if it.head == head}),
    }


def check(repo: State, it: Check) -> Json:
    url = f"{repo.api_url}/check-runs/{it.id}"
    return {
        **node(it.id),
        "name": it.name,
        "head_sha": it.head,
        "status": it.status,
        "conclusion": it.conclusion,
        "url": url,
        "html_url": f"{repo.url}/runs/{it.id}",
        "details_url": it.details_url,
        "external_id": it.external_id,
        "started_at": stamp(it.at),
        "completed_at": stamp(it.at) if it.conclusion else None,
        "output": {
            "title": it.title,
            "summary": it.summary,
            "text": it.text,
            "annotations_count": len(it.annotations),
            "annotations_url": f"{url}/annotations",
        },
        "check_suite": {"id": repo.suites[it.head]},
        "app": app(repo.site),
        "pull_requests": pulls_at(repo, it.head),
    }


def check_event(repo: State, it: Check) -> Json:
    return {**check(repo, it), "check_suite": suite(repo, it.head)}
