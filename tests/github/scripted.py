"""A loopback server that gives the replies it is told to, for faults that the stand-in lacks."""

import json
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

HANG, DROP = "hang", "drop"


@cache
def rsa_key(name="app"):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()


class Clock:
    def __init__(self):
        self.now = 1_000_000.0
        self.waits = []

    def __call__(self):
        return self.now

    def wait(self, seconds):
        self.waits.append(seconds)
        self.now += seconds


@dataclass
class Seen:
    method: str
    target: str
    headers: dict
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]


def reply(status=200, body=None, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
        named["content-type"] = "application/json; charset=utf-8"
    return status, named, body or b""


class Scripted(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.seen = []
        self.hanging = threading.Event()
        self.over = threading.Event()
        self.script = defaultdict(lambda: [reply(404, {"message": "Not Found"})])
        threading.Thread(target=self.serve_forever, args=(0.002,), daemon=True).start()

    def on(self, call, *replies):
        """`call` is a method and a path. The last reply is repeated."""
        self.script[call] = list(replies)

    def calls(self, ending=""):
        return [seen for seen in self.seen if seen.path.endswith(ending)]

    def __exit__(self, *_):
        self.over.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = Seen(self.command, self.path, headers, body)
        self.server.seen.append(seen)
        replies = self.server.script[f"{seen.method} {seen.path}"]
        chosen = replies.pop(0) if len(replies) > 1 else replies[0]
        if chosen == HANG:
            self.server.hanging.set()
            self.server.over.wait()
        elif chosen != DROP:
            status, headers, body = chosen(seen) if callable(chosen) else chosen
            self.send_response(status)
            for name, value in {**headers, "connection": "close"}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass
