"""Fetches over HTTP, which the real `git upload-pack` serves. No rate limit counts them."""

import base64
import os
import re
import subprocess

from flakewarden.bot.demo.standin.records import Refusal
from flakewarden.bot.demo.standin.rest.routing import Call, Reply

PATH = re.compile(r"/(?P<owner>[^/]+)/(?P<repo>[^/]+)\.git/git-upload-pack")
_REQUEST, _RESULT = (f"application/x-git-upload-pack-{part}" for part in ("request", "result"))


def answer(call: Call, path: re.Match[str], request: bytes) -> Reply:
    call.parameters = path.groupdict()
    try:
        return _upload_pack(call, request)
    except Refusal as refusal:
        return Reply(refusal.status, str(refusal.body["message"]).encode())


def _upload_pack(call: Call, request: bytes) -> Reply:
    scheme, _, encoded = call.headers.get("Authorization", "").partition(" ")
    if scheme != "Basic":  # git's host takes the token only as a password
        raise Refusal(401, "Invalid username or token")
    token = base64.b64decode(encoded).decode().removeprefix("x-access-token:")
    headers, call.headers = call.headers, {"Authorization": f"Bearer {token}"}
    repo = call.named()  # a former name still works
    if repo is None or not call.reaches(repo):
        raise Refusal(404, "Repository not found.")
    if "contents" not in call.grant.permissions:
        raise Refusal(403, "Write access to repository not granted.")
    if headers.get("Content-Type") != _REQUEST:
        raise Refusal(415, "Unsupported Media Type")
    done = subprocess.run(
        ["git", "upload-pack", "--stateless-rpc", repo.store.folder],
        env={"PATH": os.environ["PATH"], "GIT_PROTOCOL": headers.get("Git-Protocol", "")},
        input=request,
        capture_output=True,
        check=False,  # its refusals are in what it writes, under a 200
    )
    return Reply(200, done.stdout, {"Content-Type": _RESULT})
