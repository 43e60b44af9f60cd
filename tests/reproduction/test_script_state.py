"""The hooks that list, undo and follow leaked state in jest and vitest."""

import json
import re
from textwrap import dedent

import pytest

from flakewarden.checks.diagnosis.tracing.state_answer import orders, read_answer

STORE = """
    let locale = 'en';
    const priceCache = new Map();
    const settings = { limits: { most: 3 } };
    class Ticket {
      #uses = 0;
      use() { return ++this.#uses; }
    }
    const counter = () => {
      let drawn = 0;
      return () => ++drawn;
    };
    const setLocale = (next) => {
      locale = next;
    };
    const getLocale = () => locale;
    async function price(name) {
      await null;
      if (!priceCache.has(name)) priceCache.set(name, priceCache.size);
      return priceCache.get(name);
    }
    EXPORT { Ticket, counter, getLocale, price, setLocale, settings };
"""
# Each line that leaks says what is to be named for it.
LEAKS = """
    const send = API.fn(() => 'sent');
    const load = API.fn();
    const next = API.fn();
    const [idle, draw] = [counter(), counter()];
    const ticket = new Ticket();
    const start = process.cwd();
    const lock = path.join(start, 'lock');
    const twice = (number) => {
      return number * 2;
    };

    describe('shop', () => {
      let total = 1;
      let cart;
      let ticks = 0;
      let token = `of-${process.pid}`;
      beforeAll(() => {
        cart = { items: [] };
      });

      describe('first', () => {
        beforeAll(() => {
          process.env.REGION = 'eu'; // variable process.env.REGION
        });
        it.each([1])('leaks %i', async () => {
          total = twice(total); // global total
          token = ''; // global token
          cart.items.push('tea'); // attribute cart.items
          settings.limits.most = 9; // attribute settings.limits.most
          globalThis.debug = true; // global globalThis.debug
          setLocale('fr'); // global locale
          await price('tea'); // cache priceCache
          draw(); // global drawn
          ticket.use(); // attribute ticket.#uses
          load(); // mock load's call history
          send.mockReturnValue('lost'); // mock send's implementation
          next.mockReturnValueOnce(1); // mock next's queue of once-values
          API.spyOn(Math, 'max').mockReturnValue(0); // mock Math.max
          fs.writeFileSync(lock, ''); // file lock
          fs.appendFileSync('data/seed.txt', '!'); // file data/seed.txt
          process.chdir('data'); // folder process.cwd()
          setInterval(() => ticks++, 30).unref(); // timer setInterval()
          API.useFakeTimers(); // timer setTimeout (faked)
        });
      });

      describe('second', () => {
        it('finds nothing', async () => {
          expect([total, cart, settings, globalThis.debug, getLocale(), draw(), idle()]).toEqual(
            [1, { items: [] }, { limits: { most: 3 } }, undefined, 'en', 1, 1]);
          expect([await price('jam'), ticket.use(), process.env.REGION]).toEqual([0, 1, undefined]);
          expect([load.mock.calls, send(), next(), Math.max(2)]).toEqual(
            [[], 'sent', undefined, 2]);
          expect([process.cwd(), fs.existsSync(lock), setTimeout.clock]).toEqual(
            [start, false, undefined]);
          expect(fs.readFileSync('data/seed.txt', 'utf8')).toBe('seed');
          const before = ticks;
          await new Promise((resolve) => setTimeout(resolve, 60));
          expect(ticks).toBe(before);
        });
      });
    });
"""
NAMES = "{ Ticket, counter, getLocale, price, setLocale, settings }"
HEADS = {
    "jest": f"""
        const fs = require('fs');
        const path = require('path');
        const {NAMES} = require('./store');
    """,
    "vitest": f"""
        import fs from 'node:fs';
        import path from 'node:path';
        import {{ beforeAll, describe, expect, it, vi }} from 'vitest';
        import {NAMES} from './store';

        interface TakesLines {{
          andIsCompiledAway: true;
        }}
    """,
}


@pytest.fixture(params=["jest", "vitest"])
def project(request, door, node_modules):
    """Gives a test file's name, and the files. vitest's are TypeScript modules."""
    (door.root / "node_modules").symlink_to(node_modules)
    name = request.param
    api, suffix, export = ("jest", "js", "module.exports =")
    if name == "vitest":
        api, suffix, export = ("vi", "ts", "export")

    def files(**tests):
        head = dedent(HEADS[name])
        return f"test.{suffix}", {
            ".gitignore": "node_modules",
            "package.json": json.dumps({"scripts": {"test": name}}),
            "data/seed.txt": "seed",
            f"store.{suffix}": STORE.replace("EXPORT", export),
            **{
                f"{stem}.test.{suffix}": (head + dedent(text).replace("API", api)).lstrip()
                for stem, text in tests.items()
            },
        }

    return files


def test_each_leak_is_named_with_its_line_and_can_be_undone(door, project):
    suffix, files = project(a=LEAKS)
    file = f"a.{suffix}"
    polluter = f"{file} > shop > first > leaks 1"
    lines = enumerate(files[file].splitlines(), 1)
    marked = {said[1]: at for at, line in lines if (said := re.search(r"; // (.*)", line))}
    with door.harness(files, f"{file} > shop > second > finds nothing", after=(polluter,)) as run:
        watched = run(trace=orders(0, [], []))
        assert watched.outcome == "failed"
        listed = read_answer(watched.traced).changes.values()
        ids = {f"{one.kind} {one.name}": one.id for one in listed}
        assert ids.keys() >= marked.keys()
        guilty = [ids[said] for said in marked]
        undone = run(trace=orders(0, guilty, guilty))
    assert undone.outcome == "passed", undone.evidence.failures
    followed = read_answer(undone.traced).changes
    starts = {said: [(at.file, at.line) for at in followed[ids[said]].stack][:1] for said in marked}
    assert starts == {said: [(file, line)] for said, line in marked.items()}
    assert {followed[one].test for one in guilty} == {polluter}
    was = [followed[ids[f"global {name}"]].clues.get("was") for name in ("locale", "token")]
    assert was == ['"en"', None]  # what is not in the code may be a secret
    inside = [followed[ids[said]].stack[-1] for said in ("global locale", "cache priceCache")]
    store = (door.root / inside[0].file).read_text().splitlines()
    assert [store[frame.line - 1].split()[0] for frame in inside] == ["locale", "if"]


def test_what_a_test_leaves_for_itself_and_what_another_file_leaves_are_undone(door, project):
    again = """
        let runs = 0;
        let setUps = 0;
        const found = fs.existsSync('made');
        beforeAll(() => { setUps++; });
        it('runs', () => expect([++runs, setUps, found]).toEqual([1, 1, false]));
    """
    other = "fs.mkdirSync('made/deep', { recursive: true });\nit('loads', () => {});"
    suffix, files = project(a=again, b=other)
    guilty = [f"a.{suffix}:#runs", "file#./made"]
    after = (f"b.{suffix} > loads",)
    with door.harness(files, f"a.{suffix} > runs", after=after, twice=True) as run:
        seen = run(trace=orders(0, guilty, guilty))
    assert seen.outcome == "passed", seen.evidence.failures
    changes = read_answer(seen.traced).changes
    assert [(changes[one].test, changes[one].stack[0].file) for one in guilty] == [
        (f"a.{suffix} > runs", f"a.{suffix}"),
        (*after, f"b.{suffix}"),
    ]
