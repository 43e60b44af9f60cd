"""The built-in shims, in plain Python and Node and then inside jest and vitest."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

from flakewarden.bot.runner.harness.trial import shim_bytes
from tests.door import SCRIPT
from tests.flakes import rates_service


@pytest.fixture
def under(tmp_path):
    """Gives what a project's script prints under a shim, or the end of its error."""
    project = tmp_path / "project"
    project.mkdir()
    (tmp_path / "plan.json").write_text(json.dumps({"worktree": str(project)}))

    def run(shim, source, env=None):
        is_python = shim.endswith(".py")
        file = tmp_path / ("sitecustomize.py" if is_python else "shim.cjs")
        file.write_bytes(shim_bytes(f"builtin:{shim}", None))
        script = project / ("a_test.py" if is_python else "a.test.mjs")
        script.write_text(textwrap.dedent(source))
        settings = {"FLAKEWARDEN_PLAN": str(tmp_path / "plan.json"), "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-B", script] if is_python else ["node", "--require", file, script],
            cwd=project,
            env=os.environ | settings | {"TZ": "Asia/Kathmandu"} | (env or {}),
            capture_output=True,
            text=True,
        )
        return done.stdout.strip() or done.stderr

    return run


def test_the_year_ends_after_the_projects_own_reading(under):
    source = """
        import datetime, logging, time
        logging.warning("the standard library reads the clock too")
        class Holder: clock = time.time
        first, second = Holder().clock(), datetime.datetime.now()
        assert type(second) is datetime.datetime
        print(time.localtime(first)[0], second.year, datetime.date.today(), time.strftime("%Y"))
    """
    assert under("new-year-2.py", source) == "2027 2027 2028-01-01 2028"


def test_the_year_ends_in_node(under):
    source = """
        const [first, second] = [new Date(), new Date(Date.now())];
        console.log(first.getFullYear(), second.getFullYear(), first instanceof Date, +new Date(5));
    """
    assert under("new-year-1.cjs", source) == "2027 2028 true 5"


@pytest.mark.parametrize(("kind", "day"), [("leap-day", "Tue Feb 29"), ("month-end", "Sun Oct 31")])
def test_a_shifted_clock_shows_its_day_in_local_time(under, kind, day):
    assert under(f"{kind}.py", "import time; print(time.ctime())").startswith(f"{day} 23:30")
    assert under(f"{kind}.cjs", "console.log(Date())").startswith(day)


def test_a_stall_falls_between_two_readings(under):
    source = "const start = performance.now(); console.log(performance.now() - start > 700)"
    assert under("stall-1.cjs", source) == "true"


@pytest.mark.parametrize(
    ("language", "source"),
    [
        (
            "py",
            "import random, uuid; print(random.random(), random.Random().random(), uuid.uuid4())",
        ),
        ("cjs", "console.log(Math.random(), Math.random())"),
    ],
)
def test_a_seed_fixes_every_unseeded_draw(under, language, source):
    one, again, other = (under(f"seed-{n}.{language}", source).split() for n in (1, 1, 2))
    assert one == again
    assert len({*one, *other}) == 2 * len(one)


def test_a_seed_of_the_tests_own_still_holds(under):
    source = "import random; random.seed(1); print(random.random() == random.Random(1).random())"
    assert under("seed-5.py", source) == "True"


@pytest.mark.parametrize(("shim", "done"), [("pause.py", "False"), ("pause-and-wait.py", "True")])
def test_a_task_in_the_background_is_late(under, shim, done):
    source = """
        import asyncio
        async def test():
            task = asyncio.create_task(asyncio.sleep(0.001))
            await asyncio.sleep(0.02)
            print(task.done())
        asyncio.run(test())
    """
    assert under(shim, source) == done


def test_a_child_process_is_late_and_then_runs(under):
    source = """
        import subprocess, time
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        child.stdin.close()
        time.sleep(0.02)
        print(child.poll(), child.wait())
    """
    assert under("pause.py", source) == "None 0"


@pytest.mark.parametrize(("shim", "done"), [("pause.cjs", "false"), ("pause-and-wait.cjs", "true")])
def test_an_earlier_timer_is_late_unless_it_is_cancelled(under, shim, done):
    source = """
        let done = false;
        setTimeout(() => (done = true), 1);
        const cancelled = setTimeout(() => console.log("cancelled"), 1);
        clearTimeout(cancelled);
        await new Promise((resolve) => setTimeout(resolve, 20));
        console.log(done);
    """
    assert under(shim, source) == done


@pytest.mark.parametrize(("wait", "read"), [("", "ENOENT"), ("await", "row")])
def test_a_write_that_is_not_awaited_is_late(under, wait, read):
    source = f"""
        import {{ readFile, writeFile }} from "node:fs/promises";
        {wait} writeFile("saved", "row");
        console.log(await readFile("saved", "utf8").catch((error) => error.code));
    """
    assert under("pause-and-wait.cjs", source) == read


def test_python_offline_leaves_loopback_and_isolated_only_its_own_ports(under):
    source = """
        import os, socket, sys
        def attempt(action, *arguments):
            try: action(*arguments); return "open"
            except OSError: return "blocked"
        own = socket.create_server(("127.0.0.1", 0))
        # The last two only announce a connection, and make none.
        print(
            attempt(socket.create_connection, own.getsockname()),
            attempt(socket.create_connection, ("127.0.0.1", os.environ["RATES_PORT"])),
            attempt(sys.audit, "socket.connect", own, ("service.invalid", 80)),
            attempt(sys.audit, "socket.getaddrinfo", "service.invalid", 80, 0, 0, 0),
        )
    """
    with rates_service() as env:
        assert under("offline.py", source, env) == "open open blocked blocked"
        assert under("isolated.py", source, env) == "open blocked blocked blocked"


def test_node_offline_leaves_loopback_and_isolated_only_its_own_ports(under):
    source = """
        import { once } from "node:events";
        import { connect, createServer } from "node:net";
        const own = createServer().listen(0, "127.0.0.1");
        await once(own, "listening");
        // Every name is this machine, so nothing leaves it.
        const lookup = (name, options, found) => found(null, "127.0.0.1", 4);
        const attempt = (port, host = "127.0.0.1") =>
          once(connect({ port, host, lookup, family: 4 }), "connect")
            .then(() => "open", () => "blocked");
        const { port } = own.address();
        const other = process.env.RATES_PORT;
        const attempts = [attempt(port), attempt(other), attempt(port, "service.invalid")];
        console.log(...(await Promise.all(attempts)));
        process.exit();
    """
    with rates_service() as env:
        assert under("offline.cjs", source, env) == "open open blocked"
        assert under("isolated.cjs", source, env) == "open blocked blocked"


def test_the_frameworks_own_readings_are_not_the_projects(door, script):
    test = """it('it (works)', () => {
        expect(n).toBe(0);
        expect([new Date().getFullYear(), new Date().getFullYear()]).toEqual([2027, 2028]);
    });"""
    assert door.run(script(test), SCRIPT, preload="builtin:new-year-1.cjs").outcome == "passed"
