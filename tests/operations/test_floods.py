"""Every route that takes JSON refuses a flood before it is built, under a cap on memory."""

import gzip
import json

from tests.operations.floods import KINDS, cap, field_for, flood, post_hook, post_packed
from tests.operations.processes import PUBLIC_URL, Host, Watched
from tests.stories.driver import RUNNER
from tests.stories.runner import Runner, propose_fix


def test_floods_are_refused_on_every_route_and_the_server_goes_on(hub, tmp_path):
    with Host(hub, tmp_path / "host") as host:
        server = host.start()
        story = Watched(hub, server).story("team/shop", RUNNER)
        cap(server.process.pid)
        run = story.flake()
        propose_fix(story)
        look = Runner(story).claim()
        story.comment(story.issue(), "/flake measure test_total")
        measuring = Runner(story).claim()
        fork = story.start_ci(pull := story.open_pr({"a": "a"}, by="stranger", fork=True))
        api = f"/api/v1/repos/{story.repo.name}"

        for number, (kind, (*_, cause)) in enumerate(KINDS.items()):
            body = flood(kind, field_for(kind))
            for path, sender, sent in (
                ("runs", run, body),
                (f"jobs/{look.job}/report", look.run, body),
                (f"jobs/{measuring.job}/report", measuring.run, flood(kind, "measurements")),
            ):
                token = sender.oidc_token(PUBLIC_URL)
                status, said = post_packed(server.url, f"{api}/{path}", sent, token)
                assert (status, cause in said) == (400, True), (kind, path, said)
            (folder := tmp_path / str(number)).mkdir()
            (folder / "upload.json.gz").write_bytes(body)
            fork.upload_artifact(f"flakewarden-{number}", folder)
        fork.finish()
        story.settle()
        notes = [line for line in story.summary(pull).splitlines() if "flakewarden-" in line]
        assert all(cause in note for note, (*_, cause) in zip(notes, KINDS.values(), strict=True))

        inner = {"digest": "a", "files": {"a.json": "[" + "{}," * 5_000_000 + "{}]"}}
        path, token = f"{api}/jobs/{look.job}/report", look.run.oidc_token(PUBLIC_URL)
        status, said = post_packed(
            server.url, path, gzip.compress(json.dumps(inner).encode()), token
        )
        assert (status, "lists and objects" in said) == (400, True), said
        for body, form in (
            (b"[]," * 11_000_000, "json"),
            (b"%2C" * 11_000_000, "x-www-form-urlencoded"),
        ):
            kind = f"application/{form}"
            status, said = post_hook(server.url, body, hub.webhook_secret, Content_Type=kind)
            assert (status, "the JSON holds more than" in said) == (400, True), said

        assert look.finish()["verdict"] == "accepted"
        assert server.metric('flakewarden_jobs{state="failed"}') == 0
