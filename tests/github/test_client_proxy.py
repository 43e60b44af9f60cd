"""Outgoing calls go through the proxy that the environment names. All of it is on loopback."""

import base64
import ipaddress
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from flakewarden.bot.github import GitHubApp
from flakewarden.bot.github.exchanges import convert_manifest
from flakewarden.bot.github.oidc import Verifier
from flakewarden.bot.github.visitors import Visitors
from flakewarden.bot.runner.client import AppError, Client
from flakewarden.handlers.ports.github import Refused, Repository, Unavailable
from tests.github.scripted import Scripted, pem, reply, rsa_key

HOST = "127.0.0.2"  # loopback too, but not the address that is never sent to a proxy
PASSWORD, ENCODED = "s3cr/et@", "s3cr%2Fet%40"
SHOP = Repository(7, 1, "acme/shop", "main", True, "")


class _Forwarding(BaseHTTPRequestHandler):
    """A proxy that wants a password, and connects only to the one server of its test."""

    def forward(self):
        wanted = "Basic " + base64.b64encode(f"us:{PASSWORD}".encode()).decode()
        target = urlsplit(f"//{self.path}" if self.command == "CONNECT" else self.path)
        if self.headers["proxy-authorization"] != wanted:
            self.send_error(407)
        elif (target.hostname, target.port) != self.server.upstream:
            self.send_error(403)
        else:
            self.relay(target)

    def relay(self, target):
        self.server.seen.append(f"{self.command} {target.path}".strip())
        with socket.create_connection(self.server.upstream) as far, suppress(ConnectionError):
            if self.command == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                del self.headers["proxy-authorization"]
                lines = [f"{self.command} {target.path} HTTP/1.0"]
                lines += [f"{name}: {value}" for name, value in self.headers.items()]
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                far.sendall("\r\n".join([*lines, "", ""]).encode() + body)
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select([*other], [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)

    do_GET = do_POST = do_CONNECT = forward

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def server():
    with Scripted(HOST) as server:
        server.on("POST /app/installations/1/access_tokens", reply(201, {"token": "ours"}))
        server.on("GET /repos/acme/shop/git/ref/heads/main", reply(200, {"object": {"sha": "abc"}}))
        yield server


@pytest.fixture
def proxy(server, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Forwarding) as proxy:
        proxy.upstream, proxy.seen = server.server_address, []
        proxy.url = f"http://us:{ENCODED}@127.0.0.1:{proxy.server_port}"
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        threading.Thread(target=proxy.serve_forever, args=(0.002,), daemon=True).start()
        yield proxy
        proxy.shutdown()


@contextmanager
def remote(url):
    with GitHubApp(app_id=1, private_key=pem(rsa_key()), api_url=url, wait=lambda _: None) as app:
        yield app.remote(SHOP)


def test_every_call_goes_through_the_proxy_whatever_netrc_says(
    server, proxy, tmp_path, monkeypatch
):
    (tmp_path / "netrc").write_text(f"machine {HOST} login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.on("GET /repos/acme/shop/actions/artifacts/5/zip", reply(302, location="/stored"))
    server.on("GET /stored", reply(200, b"zip"))
    server.on("GET /.well-known/openid-configuration", reply(200, {"jwks_uri": f"{server.url}/k"}))
    server.on("GET /api/v1/status", reply(200, {"ok": True}))

    with remote(server.url) as shop:
        assert (shop.branch_tip("main"), shop.download(5, max_bytes=9)) == ("abc", b"zip")
    Verifier(issuer=server.url, audience="ours").refresh_soon().join()
    with closing(Visitors(api_url=server.url, web_url=server.url)) as it, pytest.raises(Refused):
        it.sign_in({})
    with pytest.raises(Refused):
        convert_manifest("code", api_url=server.url, web_url=server.url)
    assert Client(server.url, {}).call("GET", "/api/v1/status") == {"ok": True}

    assert proxy.seen == [f"{seen.method} {seen.path}" for seen in server.seen]
    assert len(proxy.seen) == 9
    assert server.calls("/main")[0].headers["authorization"] == "bearer ours"


def test_https_is_tunnelled_and_the_password_stays_with_the_proxy(server, proxy, tmp_path):
    key, name, now = rsa_key(), x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(HOST))])
    unsigned = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1)
    ).add_extension(names, critical=False)
    signed = unsigned.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    (both := tmp_path / "server.pem").write_bytes(signed + pem(key).encode())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(both)
    accept = server.get_request
    server.get_request = lambda: (context.wrap_socket((one := accept())[0], True), one[1])
    server.on("GET /x", reply(200, {}))
    # In a process of its own, since aiohttp reads SSL_CERT_FILE as it is imported.
    program = (
        "import sys, yarl; from flakewarden.bot.github.transport import Transport;"
        "it = Transport(60); print(it.send('GET', yarl.URL(sys.argv[1]), {}, b'', 9).status);"
        "it.close()"
    )
    env = os.environ | {"HTTP_PROXY": "", "HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": str(both)}
    command = [sys.executable, "-c", program, f"https://{HOST}:{server.server_port}/x"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)

    assert (done.stdout, proxy.seen) == ("200\n", ["CONNECT"]), done.stderr
    assert "proxy-authorization" not in server.seen[0].headers


def test_no_proxy_and_this_machine_are_reached_directly(server, proxy, monkeypatch):
    with Scripted() as local, remote(local.url) as shop, pytest.raises(Refused, match="404"):
        shop.describe()
    monkeypatch.setenv("NO_PROXY", f"localhost, {HOST}")
    with remote(server.url) as shop:
        assert shop.branch_tip("main") == "abc"
    assert proxy.seen == []


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("http://us:wrong-s3cr@127.0.0.1:{port}", "407"),
        ("http://us:s3cr/et@127.0.0.1:{port}", "HTTP_PROXY should read"),
        ("http://127.0.0.1:s3cr", "HTTP_PROXY should read"),
        ("socks5://us:s3cr@127.0.0.1:{port}", "HTTP_PROXY should read"),
    ],
)
def test_a_proxy_that_fails_is_an_outage_and_its_password_is_never_told(
    server, proxy, monkeypatch, address, cause
):
    monkeypatch.setenv("HTTP_PROXY", address.format(port=proxy.server_port))
    with remote(server.url) as shop, pytest.raises(Unavailable, match=cause) as outage:
        shop.branch_tip("main")
    with pytest.raises(AppError) as in_ci:
        Client(server.url, {}).call("GET", "/api/v1/status")
    assert "s3cr" not in f"{outage.getrepr(style='native')} {in_ci.getrepr(style='native')}"
    assert server.seen == []
