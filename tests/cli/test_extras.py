"""Each command needs no more than its extra, and says how to get one that is missing."""

import json
import shlex
import shutil
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from flakewarden.bot.cli.catalog import COMMANDS
from tests.conftest import ROOT
from tests.jobs import job, junit, leases, serving, whole, writing

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
COMMAND = "flakewarden.bot.cli.commands"
# `doctor` asks for [server] itself, before it loads these.
GUARDED = {f"{COMMAND}.doctor": {"flakewarden.bot.doctor.github", "flakewarden.bot.settings"}}
COMMIT = "c0ffee" * 6 + "c0de"
GIT = {"vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}}


def declared(extra):
    """The packages that pyproject.toml names for an extra, and for what that holds."""
    lines = PROJECT["optional-dependencies"][extra] if extra else []
    names = set()
    for one in map(Requirement, PROJECT["dependencies"] + lines):
        names |= declared(*one.extras) if one.name == "flakewarden" else {one.name}
    return names


def with_dependencies(names):
    found = set(map(canonicalize_name, names))
    for name in names:
        needs = map(Requirement, distribution(name).requires or ())
        found |= with_dependencies(
            [one.name for one in needs if not one.marker or one.marker.evaluate({"extra": ""})]
        )
    return found


@pytest.fixture(scope="module")
def providers():
    """The package that installs each top-level module."""
    return {name: canonicalize_name(by[0]) for name, by in packages_distributions().items()}


@pytest.fixture(scope="module")
def graph():
    options = {"include_external_packages": True, "exclude_type_checking_imports": True}
    return grimp.build_graph("flakewarden", cache_dir=None, **options)


def loaded_by(graph, module):
    """Unlike an import contract, this counts a module's package and what it loads by name."""
    package = module.rpartition(".")[0]
    found = graph.find_modules_directly_imported_by(module) - GUARDED.get(module, set())
    source = ROOT / "src" / f"{module.replace('.', '/')}.py"
    if package != "flakewarden.bot.cli" and source.exists():
        found |= graph.find_children(package) if "import_module(" in source.read_text() else set()
    return found | ({package} if package else set())


def test_the_catalog_lists_every_command(graph):
    assert {f"{COMMAND}.{name}" for name in COMMANDS} == graph.find_children(COMMAND)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_imports_only_what_its_extra_names(graph, providers, name):
    importers = dict.fromkeys([f"{COMMAND}.{name}", "flakewarden.bot.cli.main"])
    waiting = list(importers)
    for module in waiting:
        for new in sorted(loaded_by(graph, module) - importers.keys()):
            importers[new] = module
            waiting.append(new)
    allowed = declared(COMMANDS[name].extra) | {"pydantic-core"}  # which pydantic pins
    outside = {
        module: importer
        for module, importer in importers.items()
        if module.partition(".")[0] not in {"flakewarden", *sys.stdlib_module_names}
        and providers[module] not in allowed
    }
    assert outside == {}


class Environment:
    """A virtual environment with one extra, whose packages are links to those of the tests."""

    def __init__(self, root, extra=None):
        venv.create(root, symlinks=True)
        self.root, self.python = root, str(root / "bin/python")
        site = Path(sysconfig.get_path("purelib", "venv", {"base": root}))
        for package in map(distribution, with_dependencies(declared(extra))):
            for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                (site / name).symlink_to(package.locate_file(name))
        (site / "flakewarden").symlink_to(ROOT / "src/flakewarden")
        ours = distribution("flakewarden")
        [metadata] = [file.parent for file in ours.files if file.name == "METADATA"]
        self.metadata = shutil.copytree(ours.locate_file(metadata), site / metadata)

    def came_from(self, origin, installer="pip"):
        (self.metadata / "INSTALLER").write_text(f"{installer}\n")
        (self.metadata / "direct_url.json").unlink()
        if origin:
            (self.metadata / "direct_url.json").write_text(json.dumps(origin))


@pytest.fixture
def base(project, tmp_path):
    environment = Environment(tmp_path / "base install")
    project.python = environment.python
    return environment


def advice(done):
    assert (done.returncode, done.stdout) == (2, "")
    [line] = [line for line in done.stderr.splitlines() if line.startswith("    ")]
    return shlex.split(line)


def test_the_base_lists_every_command_and_its_version(project, base):
    lines = project.flakewarden("--help").stdout.splitlines()
    assert {line.strip().partition(" ")[0] for line in lines} >= COMMANDS.keys()
    assert project.flakewarden("--version").stdout == f"flakewarden {PROJECT['version']}\n"


def test_the_base_applies_leases_and_sets_up_a_checkout(project, base):
    project.commit(leases("C::t"))
    done = job(project, "run", *writing(whole(junit(t="<failure/>", u="")), 1))
    assert (done.code, done.failed) == (0, ["C::t"])
    assert project.flakewarden("init", "--action", "acme/tools@v1").returncode == 0
    found = json.loads(project.flakewarden("doctor", "--json").stdout)["findings"]
    codes = ["no-credentials", "observing", "runner", "nothing-reports"]
    assert [one["code"] for one in found] == codes
    assert "[server] is not installed" in found[0]["message"]


def test_the_base_shows_the_apps_markdown(project, base):
    verdict = {"pull": 7, "title": "1 red", "summary": "**Red:** `t`", "suspects": []}
    with serving((200, verdict)) as (url, _):
        env = {"FLAKEWARDEN_URL": url, "no_proxy": "127.0.0.1"}
        done = project.flakewarden("status", "t", "--repo=o/r", env=env)
    assert done.stdout == "o/r, pull request 7: 1 red\n\nRed: t\n"


@pytest.mark.parametrize(
    ("extra", "words", "env", "missing"),
    [
        (None, ["odds", "--runs=50", "--failures=7"], {}, "runner"),
        (None, ["doctor", "acme/shop"], {}, "server"),
        (None, ["doctor"], {"FLAKEWARDEN_APP_ID": "1"}, "server"),
        ("runner", ["serve"], {}, "server"),
        ("runner", ["demo"], {}, "all"),
    ],
)
def test_a_command_without_its_extra_does_no_work(project, tmp_path, extra, words, env, missing):
    project.python = Environment(tmp_path / "tool", extra).python
    assert advice(project.flakewarden(*words, env=env))[-1].endswith(f"[{missing}]")
    assert project.git("status", "--porcelain") == ""


def test_a_command_with_its_extra_works(project, tmp_path):
    project.python = Environment(tmp_path / "tool", "runner").python
    assert "209 runs" in project.flakewarden("odds", "--rate=5%").stdout


def test_work_names_the_line_of_the_workflow(project, base):
    done = project.flakewarden("work", "--job=1")
    assert done.returncode == 2
    assert "In the runner workflow, add 'flakewarden[runner]'" in done.stderr


@pytest.mark.parametrize(
    ("origin", "source", "note"),
    [
        ({"url": "https://h.test/o/r", **GIT}, f"git+https://h.test/o/r@{COMMIT}", ""),
        ({"url": "file:///r", **GIT}, f"git+file://localhost/r@{COMMIT}", ""),
        ({"url": "ssh://git@h.test/r", **GIT}, f"git+ssh://git@h.test/r@{COMMIT}", ""),
        ({"url": "https://hidden@h.test/r", **GIT}, f"git+https://h.test/r@{COMMIT}", "Put them"),
        (
            {"url": "https://h.test/r", "subdirectory": "tools/f", **GIT},
            f"git+https://h.test/r@{COMMIT}#subdirectory=tools/f",
            "",
        ),
        ({"url": "https://me:hidden@h.test:8/f.whl"}, "https://h.test:8/f.whl", "Put them"),
        ({"url": "https://h.test/f.whl?token=hidden"}, "https://h.test/f.whl", "Put them"),
        ({"url": "file:///my%20clone", "dir_info": {}}, "file:///my%20clone", ""),
        (None, "SOURCE", "SOURCE is"),
    ],
)
def test_the_advice_names_the_source_without_credentials(project, base, origin, source, note):
    base.came_from(origin)
    done = project.flakewarden("serve")
    assert advice(done) == [base.python, "-m", "pip", "install", f"flakewarden[server] @ {source}"]
    assert "hidden" not in done.stderr
    assert note in done.stderr if note else done.stderr.endswith("'\n")


@pytest.mark.parametrize(
    ("mark", "start"),
    [
        ("pipx_metadata.json", "pipx install --force"),
        ("uv-receipt.toml", "uv tool install"),
        ("neither", "uv pip install --python '{python}'"),
    ],
)
def test_the_advice_uses_the_tool_that_installed_it(project, base, mark, start):
    base.came_from({"url": "file:///my%20clone", "dir_info": {"editable": True}}, "uv")
    (base.root / mark).touch()
    expected = [*shlex.split(start.format(python=base.python)), "--editable", "/my clone[server]"]
    assert advice(project.flakewarden("serve")) == expected
