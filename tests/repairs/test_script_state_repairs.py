"""The patches for leaked state in jest and vitest. `// !` marks each line that was running."""

import difflib
from textwrap import dedent

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Sources
from flakewarden.checks.repairs.script.source import Script

JS, TS = "a.test.js", "a.test.ts"
STORE = """\
export const seen = new Set()
let locale = 'en'
const plugins = new Map()
export function setLocale(next) { locale = next }
export function register(name, plugin) { plugins.set(name, plugin) }
export function unregister(name) { plugins.delete(name) }
const cache = new Map()
export const clearCache = () => cache.clear()
export class Poller {
  start() { this.timer = setInterval(poll, 10) }
  async stop() { clearInterval(this.timer) }
}
"""


def jest(leak, above="", head=""):
    """In four spaces, with double quotes and semicolons."""
    body = "".join(f"        {line}\n" for line in leak.split("\n"))
    above = "".join(f"    {line}\n".rstrip(" ") for line in above.splitlines()) + "\n" * bool(above)
    head += "\n\n" * bool(head)
    return JS, (
        f'{head}describe("shop", () => {{\n{above}    it("leaks", async () => {{\n{body}'
        '    });\n\n    it("fails", () => {\n        expect(total()).toBe(1);\n    });\n});\n'
    )


def vitest(leak, above="", head=""):
    """In TypeScript and two spaces, with single quotes and no semicolons."""
    head = 'import { describe, expect, it } from "vitest";' + "\n" * bool(head) + head
    text = jest(leak, above, head)[1]
    return TS, text.replace("    ", "  ").replace('"', "'").replace(";", "")


def state(kind, name, what, **clues):
    return {"kind": kind, "name": name, "clues": {"what": what, **clues}}


def own(kind, name, what, **clues):
    root, dot, path = name.partition(".")
    return state(kind, name, what, **{"file": "own", "root": root, "path": dot + path} | clues)


def stored(name, what, **clues):
    return state("global", name, what, file="store.ts", root=name, **clues)


CASES = {
    "calls, into the hook that is there": (
        jest("notify(); // !", "const send = jest.fn();\nbeforeEach(() => connect());"),
        own("mock", "send", "calls"),
    ),
    "calls of a mocked module": (
        vitest("notify(); // !", head='import * as api from "./api";\nvi.mock("./api");'),
        own("mock", "api.send", "calls"),
    ),
    "an implementation": (
        vitest(
            'client.open.mockRejectedValue(new Error("no")); // !',
            "const client = { open: vi.fn().mockResolvedValue(1) };\n"
            "beforeEach(() => {\n    vi.clearAllMocks();\n});",
        ),
        own("mock", "client.open", "implementation"),
    ),
    "once-values": (
        jest("load.mockReturnValueOnce(2); // !", "load.mockReturnValue(1);"),
        own("mock", "load", "queue"),
    ),
    "a spy": (
        jest('jest.spyOn(Date, "now"); // !\n\nawait run(); // slow\nexpect(1).toBe(1);'),
        state("mock", "Date.now", "property", root="Date", path=".now"),
    ),
    "a stubbed global": (
        vitest('vi.stubGlobal("fetch", fake); // !'),
        state("global", "globalThis.fetch", "property", root="globalThis", path=".fetch"),
    ),
    "a new global": (
        vitest("globalThis.debug = true; // !"),
        state(
            "global", "globalThis.debug", "property", root="globalThis", path=".debug", absent=True
        ),
    ),
    "a defined property": (
        vitest('Object.defineProperty(process, "platform", { value: "win32" }); // !'),
        state("attribute", "process.platform", "property", root="process", path=".platform"),
    ),
    "an imported object": (
        jest("config.most = 9; // !", head='const { config } = require("./config");'),
        own("attribute", "config.most", "property"),
    ),
    "fake timers and a variable": (
        jest(
            'jest.useFakeTimers(); process.env.API_URL = "x"; // !',
            "afterEach(() => {\n    return close();\n});",
        ),
        state("timer", "fake timers", "fake timers"),
        state("variable", "process.env.API_URL", "env", key="API_URL", absent=True),
    ),
    "a variable that was set": (
        vitest('process.env.NODE_ENV = "production"; // !'),
        state("variable", "process.env.NODE_ENV", "env", key="NODE_ENV"),
    ),
    "the fake clock": (
        jest("jest.advanceTimersByTime(5); // !", head="jest.useFakeTimers();"),
        state("timer", "the fake clock", "fake clock"),
    ),
    "a set-up's folder": (
        jest("run();", 'beforeAll(() => {\n    process.chdir("data"); // !\n});'),
        state("folder", "process.cwd()", "cwd"),
    ),
    "a counter": (
        jest("next++; // !", "let next = 0;"),
        own("global", "next", "binding", was="0"),
    ),
    "an object from beforeAll": (
        jest(
            "cart.add(1); // !",
            "let cart;\nbeforeAll(() => {\n    cart = open();\n});\nafterAll(() => cart.close());",
        ),
        own("attribute", "cart.items", "items", type="array", empty=True),
    ),
    "a typed instance": (
        vitest("cart.add(1); // !", "const cart = new Cart();"),
        own("attribute", "cart.items", "items", type="array", empty=True),
    ),
    "a typed literal": (
        vitest('user.name = "b"; // !', 'const user = {\n    name: "a",\n};'),
        own("attribute", "user.name", "property"),
    ),
    "a file that a variable names": (
        jest("lockUp(); // !", head='const fs = require("fs");\nconst lock = where();'),
        state("file", "lock", "file", absent=True, root="lock"),
    ),
    "a folder that only the test names": (
        vitest('const out = where();\nawait mkdir(out); // !\nexpect(out).toBe("");'),
        state("file", "$TMPDIR/out", "file", absent=True, folder=True),
    ),
    "a file that was there": (
        jest("save(); // !"),
        state("file", "data/it's.json", "file"),
    ),
    "an interval": (
        jest("setInterval(tick, 5); // !\nawait ticked();"),
        state("timer", "setInterval()", "pending timer"),
    ),
    "the project's interval": (
        vitest("const poller = new Poller();\npoller.start(); // !\nexpect(1).toBe(1);"),
        state("timer", "setInterval()", "pending timer", file="store.ts"),
    ),
    "a setter": (
        vitest('setLocale("fr"); // !', head='import { setLocale } from "./store.js";'),
        stored("locale", "binding", was='"en"', now='"fr"'),
    ),
    "an exported variable, as TypeScript compiles it": (
        vitest('setLocale("fr"); // !', head='import { locale, setLocale } from "./store";'),
        own("global", "locale", "property", was='"en"', now='"fr"'),
    ),
    "a registry": (
        vitest('register("a", plugin); // !', head='import { register } from "./store.js";'),
        stored("plugins", "items", type="map", empty=True),
    ),
    "a cache": (vitest("price(); // !"), stored("cache", "items", type="map", empty=True)),
    "an exported set": (vitest("visit(); // !"), stored("seen", "items", type="set", empty=True)),
    "a page": (
        jest("render(); // !"),
        state("global", "document.body", "markup", root="document", empty=True),
        state("global", "localStorage", "items", root="localStorage", type="storage", empty=True),
    ),
    "a module": (jest('require("./store"); // !'), state("cache", "the loaded store", "module")),
    "leans on a step": (
        jest(
            'const tea = item("tea");\nconst unused = 1;\n'
            "await expect(cart.add(tea)).resolves.toBe(1); // !",
            "const cart = new Cart();",
        ),
        own("attribute", "cart.items", "items", type="array"),
    ),
}


def written(file, text, *states, leans=False):
    marked = [at for at, line in enumerate(text.splitlines(), 1) if line.endswith("// !")]
    files = {file: text.replace(" // !", "").encode(), "store.ts": STORE.encode()}
    other, api = f"{file} > shop > leaks", "vi" if file == TS else "jest"
    culprits = []
    for one in states:
        clues = {"language": "script", "api": api, **one["clues"]}
        clues |= {"file": file} if clues.get("file") == "own" else {}
        stack = tuple(Frame(file=file, line=line) for line in marked)
        culprits.append(Culprit(**one | {"clues": clues}, test=other, stack=stack))
    diagnosis = Diagnosis(
        commit="0" * 40,
        test=f"{file} > shop > fails",
        mechanism="order-dependence",
        culprits=culprits,
        **{"leans_on" if leans else "polluters": (other,)},
    )
    return files[file], list(candidates(diagnosis, Sources(files, files.get)))


@pytest.mark.parametrize("name", CASES)
def test_the_patches_are_in_the_files_own_style_and_the_narrowest_is_first(name, snapshot):
    (file, text), *states = CASES[name]
    before, found = written(file, text, *states, leans=name.startswith("leans"))
    shown = []
    for candidate in found:
        assert Script.read(Sources(candidate.files, candidate.files.get), file)
        sides = (side.decode().splitlines() for side in (before, candidate.files[file]))
        lines = [*difflib.unified_diff(*sides, n=1, lineterm="")][2:]
        shown += [f"# {candidate.summary}", *(one for one in lines if not one.startswith("@@"))]
    assert shown
    assert "\n".join(line.rstrip() for line in shown) == snapshot


def test_tabs_and_line_ends_are_kept():
    text = dedent("""\
        describe('shop', () => {
        \tit('leaks', () => jest.useFakeTimers()) // !
        \tit('fails', () => {})
        })
    """)
    _, (found,) = written(JS, text.replace("\n", "\r\n"), state("timer", "t", "fake timers"))
    hook = b"{\r\n\tafterEach(() => {\r\n\t\tjest.useRealTimers()\r\n\t})\r\n\r\n\tit('leaks'"
    assert hook in found.files[JS]


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (jest("next++; // !")[1], []),
        (
            jest("fs.mkdirSync(config); // !")[1],
            [state("file", "~/.config", "file", absent=True, folder=True)],
        ),
        (
            jest("fs.cpSync(fixtures, os.tmpdir()); // !")[1],
            [state("file", "$TMPDIR/out", "file", absent=True, folder=True)],
        ),
        ("describe((", [own("global", "next", "binding", was="0")]),
        (jest("next++; // !")[1], [own("global", "next", "binding", was="0; evil()")]),
        (jest("next++; // !")[1], [own("global", "next", "unheard of")]),
    ],
)
def test_there_is_no_patch_without_sound_clues_nor_one_that_removes_too_much(text, states):
    assert written(JS, text, *states)[1] == []
