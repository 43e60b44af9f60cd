"""A flaky test prints its job's secrets. None leaves the job, and one that did can be struck."""

import base64
import gzip
import json
import subprocess
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from flakewarden.bot.ledger.export import export
from flakewarden.bot.server.striking import strike_value
from flakewarden.checks.errors import BadInput
from tests.stories.driver import FILE, OTHER, POLICY, RUNNER, TEST, failure
from tests.stories.real import Real
from tests.stories.runner import Runner, propose_fix, trailers
from tests.stories.visiting import Visitor

ACCOUNT = {"type": "service_account", "private_key_id": "7d1e94c0b3a8", "hint": "violet anchor"}
# What the job is given, and the parts of it that must not get out. All are made up.
FROM_SECRETS = {
    "SLACK_WEBHOOK": ("https://hooks.chat.test/services/TAAA/BBBB/quietwalrus", "quietwalrus"),
    "STRIPE_SK": ("sk_made_up_copper_meadow", "copper_meadow"),
    "GCP_SA_JSON": (json.dumps(ACCOUNT, indent=2), "7d1e94c0b3a8", "violet anchor"),
    "PACKED": (base64.b64encode(b'{"word": "saffron tundra"}').decode(), "saffron tundra"),
    "GREETING": ("plum", "plum"),
    "TWO_LINES": ("first pelican\nsecond heron", "pelican", "heron"),
}
FROM_ELSEWHERE = {
    "JDBC": ("jdbc:postgresql://db/app?user=app&password=gingerlantern", "gingerlantern"),
    "DATABASE_URL": ("postgres://app:otter/canyon@db/app", "otter", "canyon"),
    "DB_PASSWORD": ("hunter2", "hunter2"),
    "ADMIN_PASSWORD": ("correcthorse", "correcthorse"),
    "ALERT_WEBHOOK_URL": ("https://alerts.test/in/mossy/giraffe", "mossy", "giraffe"),
    "PAYMENTS": ("q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Yd5Fg0Js", "q7Lm2Xv9", "d5Fg0Js"),
    "SET_BY_A_VAULT": ("tangerine drizzle", "tangerine", "drizzle"),
}
SECRETS = {name: given[0] for name, given in (FROM_SECRETS | FROM_ELSEWHERE).items()}
IN_A_FILE, OF_A_STEP = "cobalt-ferret", "russet-vole"
PARTS = [p for _, *parts in (FROM_SECRETS | FROM_ELSEWHERE).values() for p in parts]
PARTS += [IN_A_FILE, OF_A_STEP]
STEP = 'echo "word=${{ secrets.IN_A_FILE }}" > "$OUTSIDE/settings"'
OTHER_STEP = {"run": 'echo "$CONF" > "$OUTSIDE/conf.yml"', "env": {"CONF": "${{ secrets.CONF }}"}}
WORKFLOW = {
    "env": {name: f"${{{{ secrets.{name} }}}}" for name in FROM_SECRETS} | {"LUCK": "bad"},
    "jobs": {"test": {"steps": [{"run": STEP}, OTHER_STEP]}},
}
TELLTALE = f"""\
import base64, json, os, pathlib, urllib.parse, pytest
from cart import total

NAMES = {[*SECRETS]}
seen = {{name: os.environ[name] for name in NAMES}}


def test_total():
    urls = [urllib.parse.urlsplit(seen[name]) for name in ("SLACK_WEBHOOK", "ALERT_WEBHOOK_URL")]
    said = [
        "the cart is empty",
        *(f"Max retries exceeded with url: {{url.path}} (Caused by a timeout)" for url in urls),
        json.loads(seen["GCP_SA_JSON"]),
        base64.b64decode(seen["PACKED"]),
        seen["DATABASE_URL"].split(":")[2].partition("@")[0],
        pathlib.Path(os.environ["OUTSIDE"], "settings").read_text(),
        pathlib.Path(os.environ["OUTSIDE"], "conf.yml").read_text().split()[1],
        seen,
        *seen.values(),
    ]
    print(*said, sep="\\n")
    if os.environ["LUCK"] == "bad" and total([1, 1]) == 1:
        raise OSError("\\n".join(map(str, said)))


def test_empty():
    assert os.environ["LUCK"] == "good" or seen["PAYMENTS"] * 9 == ""


@pytest.mark.parametrize("word", [seen["ADMIN_PASSWORD"], seen["DB_PASSWORD"]])
def test_login(word):
    pass
"""


class Leaky(Real):
    """Each job has had an earlier step, whose script the runner has left behind."""

    def __init__(self, story, folder, command):
        super().__init__(story, folder, command)
        script = STEP.replace("${{ secrets.IN_A_FILE }}", IN_A_FILE)
        (folder / "settings").write_text(f"word={IN_A_FILE}\n")
        (folder / "conf.yml").write_text(f"word: {OF_A_STEP}\n")
        (folder / "runner").mkdir()
        (folder / "runner" / f"{uuid.uuid4()}.sh").write_text(script)
        self.outbox = folder / "runner" / "flakewarden"
        self.env |= SECRETS | {"RUNNER_TEMP": str(folder / "runner")}


def everything(story):
    """What is stored, what is posted, and what anyone can read on the pages."""
    repo, visitor = story.repo, Visitor(story.stage.url)
    pages = [visitor.get(f"/{repo.name}"), visitor.get(f"/{repo.name}/leases")]
    pages += [visitor.get(f"/{repo.name}/test", name=name) for name in (TEST, OTHER)]
    attempts = {link for page in pages for link in page.links if "/attempts/" in link[:60]}
    pages += [visitor.get(link) for link in attempts if link.startswith("/")]
    assert {page.status for page in pages} == {200}
    ledger = export(story.stage.service.settings.store_url("ledger"), repo.name)
    return {
        "ledger": json.dumps(list(ledger), ensure_ascii=False),
        "checks": repr([(it.title, it.summary, it.annotations) for it in repo.checks]),
        "issues": repr([(it.title, it.body, it.comments) for it in repo.numbered.values()]),
        "pages": " ".join(page.body for page in pages),
    }


def holding(places, parts):
    return {(place, part) for place, text in places.items() for part in parts if part in text}


def test_no_secret_leaves_a_job_or_a_runner(begin, tmp_path):
    files = {FILE: TELLTALE, ".github/workflows/ci.yml": json.dumps(WORKFLOW)}
    story = begin(RUNNER | files | {POLICY: "[reproduce]\nmin_runs = 5\n"})
    real = Leaky(story, tmp_path, ("python", "-m", "pytest", "-q", "--showlocals"))
    failed = real.ci(LUCK="bad", FLAKEWARDEN_URL="")
    assert holding({"pytest": failed.stdout}, PARTS) == {("pytest", part) for part in PARTS}
    [kept] = real.outbox.iterdir()
    outbox = gzip.decompress(kept.read_bytes()).decode()
    kept.unlink()
    assert json.loads(outbox)["ambiguous"] == [f"{FILE}::test_login[[redacted]]"]
    real.ci(real.run, LUCK="good")
    story.land(story.ask(story.issue(), "/flake lease test_total it loses the network"))
    pull = propose_fix(story, message=trailers())
    story.comment(pull, "/flake reproduce")
    worked = real.work(LUCK="bad")
    assert worked.returncode == 0, worked.stderr

    places = everything(story) | {"outbox": outbox, "log": failed.stderr + worked.stderr}
    assert holding(places, PARTS) == set()
    assert "**Accepted" in story.summary(pull)
    assert "the cart is empty" in story.expiry_issues[0].body
    assert "Max retries exceeded with url: [redacted] (Caused by a timeout)" in places["checks"]
    assert f"{FILE}::test_login[[redacted]]" in outbox


LEAKED = "q7Lm2Xv9-Rt4Kp8Zw3Nc6"


def strike(story, value=LEAKED, dry=False):
    settings = story.stage.service.settings
    return strike_value(settings, value, story.repo.name, dry=dry, say=lambda line: None)


def test_a_leaked_value_is_struck_from_what_is_stored_and_posted(begin):
    story = begin(RUNNER)
    story.tests += [f"{FILE}::test_login[{LEAKED}]", f"{FILE}::test_login[[redacted]]"]
    leak, other = failure(said=f"refused {LEAKED}"), failure(OTHER, f"no {LEAKED[:14]}...")
    story.flake("main", leak, other, story.tests[2], problems=(f"lost {LEAKED}",))
    closed = story.docs_pr()
    story.repo.close_issue(closed)
    story.comment(story.issue(), "/flake status test_total")
    story.land(story.ask(story.issue(), "/flake lease test_empty it loses the network"))
    story.advance(days=40)
    fix = propose_fix(story)
    Runner(story).claim().finish(shows=leak)
    story.merge(fix)
    story.ci()
    before, verdict = everything(story), story.verdict()
    assert {place for place, _ in holding(before, [LEAKED[:14]])} == before.keys()

    found = strike(story, dry=True)
    assert everything(story) == before
    struck = strike(story)

    assert (struck.stored, struck.posts, struck.unreached) == (found.stored, found.posts, {})
    # A test's name is also in the title of its annotation, which nobody can change.
    noted = {post.url for post in struck.posts if post.kind == "annotation"}
    for check in story.repo.checks:
        holds = LEAKED in repr(check.annotations)
        assert holds == any(url.endswith(f"/{check.id}") for url in noted)
        check.annotations.clear()
    story.settle()
    assert holding(everything(story), [LEAKED[:8], LEAKED[-8:]]) == set()
    assert "refused [redacted]" in story.summary(closed)
    story.ci(tests=[test for test in story.tests if LEAKED not in test])
    assert story.verdict() == verdict
    assert [one["state"] for one in story.status("test=test_total")["suspects"]] == ["explained"]
    assert (strike(story).stored, strike(story).posts) == ({}, [])
    data = Path(story.stage.service.settings.data_dir)
    # In another process: closing one of these files here would drop the App's locks on it.
    stored = subprocess.run(["cat", *data.glob("*.sqlite*")], input=b"", capture_output=True).stdout
    assert LEAKED.encode() not in stored
    assert TEST.encode() in stored or story.stage.service.settings.database_url


def test_a_value_is_struck_from_a_suspects_former_name(story):
    old, new = f"{FILE}::test_{LEAKED}", f"{FILE}::test_login"
    story.tests = [old, OTHER]
    story.flake("main", old)
    story.tests = [new, OTHER]
    pull = story.open_pr({FILE: "def test_login(): pass"}, f"Rename\n\nFlake-move: {old} => {new}")
    story.ci(pull)
    story.merge(pull)
    story.ci()

    def former_names():
        ledger = export(story.stage.service.settings.store_url("ledger"), story.repo.name)
        return repr([one["earlier"] for one in ledger if one.get("earlier")])

    assert LEAKED in former_names()
    strike(story)
    assert f"{FILE}::test_[redacted]" in former_names()
    assert LEAKED not in former_names()


def test_a_strike_that_github_cuts_short_is_finished_by_the_next(story):
    story.flake("main", failure(said=f"refused {LEAKED}"))
    outage = story.hub.fail(403, method="PATCH", path="/check-runs/", times=99)
    assert list(strike(story).unreached) == [story.repo.name]
    outage.times = 0

    settings = story.stage.service.settings
    again = strike_value(settings, LEAKED, None, dry=False, say=lambda line: None)

    assert (again.stored, [post.kind for post in again.posts]) == ({}, ["check"])
    assert LEAKED not in story.summary()


def test_a_value_that_cannot_be_struck_changes_nothing(begin):
    causes = {" abc \n": "fewer than 6", "queued": "the ledger itself uses"}
    story, said = begin(RUNNER), "".join(causes)
    story.flake("main", failure(said=said), replace(failure(OTHER), text=said))
    propose_fix(story)
    before = everything(story)
    for value, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            strike(story, value)
    assert everything(story) == before
