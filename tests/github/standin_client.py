"""A bare client for testing the stand-in itself. It shares no code with the App."""

import json
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key


def app_jwt(hub, **claims):
    now = int(time.time())
    key = load_pem_private_key(hub.private_key.encode(), None, unsafe_skip_rsa_key_validation=True)
    return jwt.encode(
        {"iss": str(hub.app_id), "iat": now - 60, "exp": now + 540, **claims}, key, "RS256"
    )


def fetch(method, url, token=None, body=None, headers=None):
    headers = {"User-Agent": "tests", "Authorization": f"Bearer {token}", **(headers or {})}
    target = urlsplit(url)
    with closing(HTTPConnection(target.netloc)) as connection:
        content = None if body is None else json.dumps(body)
        connection.request(method, f"{target.path}?{target.query}", content, headers)
        response = connection.getresponse()
        raw = response.read()
    is_json = raw and response.headers.get_content_type() == "application/json"
    body = json.loads(raw) if is_json else raw
    return SimpleNamespace(status=response.status, headers=response.headers, body=body)


def client(hub, repo, **narrowing):
    """Calls paths below the repository with a new installation token."""
    url = f"{hub.url}/app/installations/{repo.installation.id}/access_tokens"
    token, base = fetch("POST", url, app_jwt(hub), narrowing).body["token"], repo.api_url

    def call(method, path="", body=None, headers=None):
        return fetch(method, base + path, token, body, headers)

    call.token = token
    return call


def git(repo, *arguments):
    command = ["git", "--git-dir", repo.store.folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def names(hub):
    return [it.name for it in hub.pending if not it.event.startswith("check_")]
