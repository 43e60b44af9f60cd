"""Small bodies that unpack to a great deal, and a cap under which none of them can be built."""

import gzip
import hmac
import io
import json
import resource
import uuid
from functools import cache
from http.client import HTTPConnection
from urllib.parse import urlsplit

CAP = 768 * 2**20
# What is repeated, how often, and the words of the refusal.
KINDS = {
    "tiny values": (b"0", 60_000_000, "values"),
    "tiny strings": (b'"ab"', 20_000_000, "values"),
    "empty objects": (b"{}", 40_000_000, "lists and objects"),
    "nested lists": (b"[[0]]", 20_000_000, "lists and objects"),
    "wide strings": (b'"\xf0\x9f\x98\x80' + b"x" * 2**20 + b'"', 120, "MiB once decompressed"),
    "one long string": (b'"\\n' + b"x" * 40 * 2**20 + b'"', 0, "MiB"),
    "wrong types, within every limit": (b"0", 1_900_000, ""),
    "empty objects, within every limit": (b"{}", 119_000, ""),
}


@cache
def flood(kind, field):
    """Gzipped JSON whose one field is a list of these."""
    item, times, _ = KINDS[kind]
    step = max(times // 20, 1)
    with gzip.open(packed := io.BytesIO(), "wb", compresslevel=1) as stream:
        stream.write(b'{"%s":[' % field.encode())
        stream.writelines((item + b",") * step for _ in range(times // step))
        stream.write(item + b"]}")
    return packed.getvalue()


def field_for(kind):
    return "failures" if "objects" in kind else "passed"


def cap(pid):
    resource.prlimit(pid, resource.RLIMIT_DATA, (CAP, CAP))


def post(url, path, body, headers):
    """The status, and the cause if it is a refusal."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=120)
    connection.request("POST", path, body, headers)
    reply = connection.getresponse()
    answer = json.loads(reply.read())
    connection.close()
    return reply.status, answer.get("error", answer)


def post_packed(url, path, body, token):
    return post(url, path, body, {"Authorization": f"Bearer {token}", "Content-Encoding": "gzip"})


def post_hook(url, body, secret, event="push", **replaced):
    headers = {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}",
        "Content-Type": "application/json",
    }
    headers |= {name.replace("_", "-"): value for name, value in replaced.items()}
    return post(url, "/webhook", body, {k: v for k, v in headers.items() if v is not None})
