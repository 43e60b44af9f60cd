"""A receiver of notices on loopback, for any service that Apprise reaches by HTTP."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Inbox:
    def __init__(self):
        self.received = []  # each as its path and its JSON
        self.status = 200
        self.answering, self.called = threading.Event(), threading.Event()
        self.answering.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.inbox = self
        self.address = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="all"):
        return f"json://{self.address}/{path}"

    def at(self, path="all"):
        return [said for where, said in self.received if where == f"/{path}"]

    def titles(self, path="all"):
        """Without the repository's name."""
        return [said["title"].rpartition(": ")[2] for said in self.at(path)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        inbox = self.server.inbox
        said = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (status := inbox.status) == 200:
            inbox.received.append((self.path, said))
        inbox.called.set()
        inbox.answering.wait()
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        with suppress(OSError):  # the sender may have given up
            self.wfile.write(b"ok")

    def log_message(self, *_):
        pass
