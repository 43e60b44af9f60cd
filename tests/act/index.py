"""A package index on loopback, as a company's mirror would be, over a folder of downloads."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from packaging.utils import parse_sdist_filename, parse_wheel_filename


def project_of(file):
    parse = parse_wheel_filename if file.name.endswith(".whl") else parse_sdist_filename
    return parse(file.name)[0]


class Index(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/simple"
        self.files = {file.name: file for file in folder.iterdir()}
        self.asked = []  # paths
        self.altered = None  # the project whose wheel is not the one that was published

    def page(self, project):
        # No link has a hash, so that only the installer's own list can vouch for a file.
        names = [name for name, file in self.files.items() if project_of(file) == project]
        return "".join(f'<a href="/files/{name}">{name}</a>\n' for name in names).encode()

    def download(self, name):
        if not (file := self.files.get(name)):
            return b""
        content = file.read_bytes()
        if project_of(file) == self.altered:
            # A zip ends with the length of its comment. With one, it is as good a wheel as before.
            return content[:-2] + b"\x01\x00!"
        return content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        kind, _, name = self.path.strip("/").partition("/")
        body = self.server.page(name) if kind == "simple" else self.server.download(name)
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html" if kind == "simple" else "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    with Index(folder) as index:
        threading.Thread(target=index.serve_forever, daemon=True).start()
        yield index
        index.shutdown()
