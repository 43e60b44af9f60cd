"""The action's installer, against an index of our own whose uv only notes how it is called.

A real install takes too long here. tests/act makes one.
"""

import hashlib
import io
import os
import re
import shutil
import subprocess
import threading
import zipfile
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.conftest import ROOT

LOCK = (ROOT / "uv.lock").read_text()
WHEELS = re.findall(r'/(uv-[^/"]+\.whl)"', LOCK)
UV = """#!/bin/sh
echo "$PWD: $*" >>"$NOTES/calls"
env >"$NOTES/env"
for word; do case $word in */venv)
  mkdir -p "$word/bin" "$word/Scripts"
  cp "$0" "$word/bin/python"; cp "$0" "$word/Scripts/python.exe"
esac; done
"""


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        index = self.server
        index.asked.append((self.path, self.headers["Authorization"]))
        links = "".join(f'<a href="{index.folder}{name}#sha256=0">{name}</a>' for name in WHEELS)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(links.encode() if self.path == "/simple/uv/" else index.wheel)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def index():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        for name in ("uv", "uv.exe"):
            wheel.writestr(f"{WHEELS[0].partition('-py3-')[0]}.data/scripts/{name}", UV)
    with HTTPServer(("127.0.0.1", 0), Index) as server:
        server.wheel, server.folder, server.asked = content.getvalue(), "../../files/", []
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def install(tmp_path, index):
    action = shutil.copytree(ROOT / "deploy/action", tmp_path / "our copy/deploy/action")
    digest = hashlib.sha256(index.wheel).hexdigest()
    lock = re.sub(r"sha256:\w+", f"sha256:{digest}", LOCK).replace("https://", "nowhere://")
    (tmp_path / "our copy/uv.lock").write_text(lock)

    def call(system="Linux-X64", **more):
        runner_os, arch = system.split("-")
        slash = "\\" if runner_os == "Windows" else "/"
        env = {
            **dict.fromkeys(("GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB"), "1"),
            "GITHUB_ACTION_PATH": str(action).replace("/", slash),
            "RUNNER_TEMP": str(tmp_path / "the temp").replace("/", slash),
            "RUNNER_OS": runner_os,
            "RUNNER_ARCH": arch,
            "PATH": os.environ["PATH"],
            "PIP_INDEX_URL": f"http://{index.host}/simple/",
            "NOTES": str(tmp_path),
        }
        command = [shutil.which("bash"), action / "install.sh"]
        return subprocess.run(command, cwd=tmp_path, env=env | more, capture_output=True, text=True)

    return call


@pytest.mark.parametrize(
    ("system", "wheel", "python"),
    [
        ("Linux-X64", "musllinux_1_1_x86_64", "bin/python"),
        ("Linux-ARM64", "musllinux_1_1_aarch64", "bin/python"),
        ("macOS-X64", r"macosx\w+x86_64", "bin/python"),
        ("macOS-ARM64", r"macosx\w+arm64", "bin/python"),
        ("Windows-X64", "win_amd64", "Scripts/python.exe"),
        ("Windows-ARM64", "win_arm64", "Scripts/python.exe"),
    ],
)
def test_each_system_gets_its_own_uv_and_python(install, index, system, wheel, python):
    done = install(system)
    assert done.stdout.endswith(f"/venv/{python}\n"), done.stderr
    assert Path(done.stdout.strip()).is_file()
    assert re.fullmatch(rf"/files/uv-.*{wheel}\.whl", index.asked[-1][0])


def test_the_projects_settings_are_dropped_and_the_networks_kept(install, index, tmp_path):
    theirs = ("UV_PYTHON", "UV_OFFLINE", "UV_NO_VERIFY_HASHES", "VIRTUAL_ENV", "PYTHONPATH")
    kept = ("UV_PYTHON_INSTALL_MIRROR", "UV_SYSTEM_CERTS", "SSL_CERT_FILE", "HTTPS_PROXY")
    install(**dict.fromkeys(theirs + kept, "set"))
    seen = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
    assert {name for name, value in seen.items() if value == "set"} == set(kept)
    assert seen["UV_DEFAULT_INDEX"] == f"http://{index.host}/simple/"
    for call in (tmp_path / "calls").read_text().splitlines():
        assert call.startswith(f"{tmp_path}/the temp/")
        assert "--no-config" in call
        assert "pip install" not in call or "--require-build-hashes" in call


def test_a_second_use_installs_only_what_differs(install, tmp_path):
    first, calls = install(), (tmp_path / "calls").read_text()
    assert (install().stdout, (tmp_path / "calls").read_text()) == (first.stdout, calls)
    others = [install(FLAKEWARDEN_EXTRA="runner"), install(GITHUB_RUN_ID="2")]
    assert len({done.stdout for done in (first, *others)}) == 3
    assert (tmp_path / "calls").read_text().count("--extra runner") == 1


def test_an_altered_uv_never_runs(install, index, tmp_path):
    index.wheel += b"\0"
    done = install()
    assert (done.returncode, done.stdout, (tmp_path / "calls").exists()) == (1, "", False)
    assert "does not have the hash in uv.lock" in done.stderr


@pytest.mark.parametrize("folder", ["../../files/", "/files/", "http://{}/files/"])
def test_an_index_gets_its_password_and_the_log_does_not(install, index, folder):
    index.folder = folder.format(index.host)
    done = install(UV_DEFAULT_INDEX=f"ours=http://me:s3cret@{index.host}/simple")
    assert (done.returncode, "s3cret" in done.stderr) == (0, False)
    assert [given for _, given in index.asked] == [f"Basic {b64encode(b'me:s3cret').decode()}"] * 2


@pytest.mark.parametrize(
    ("tools", "said"), [("python3", ""), ("curl perl", ""), ("", "neither curl nor python3")]
)
def test_a_slim_container(install, tmp_path, tools, said):
    (tmp_path / "bin").mkdir()
    for tool in f"chmod cp cut env grep mkdir rm sed sha256sum tail touch tr {tools}".split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool, path=os.defpath))
    done = install(PATH=str(tmp_path / "bin"))
    assert (done.returncode, said in done.stderr) == (1 if said else 0, True), done.stderr
