"""Small projects with real Hypothesis and fast-check properties, as files for a commit.

Each has one property, `total(xs) == sum(xs)`, and one of the `total`s below.
"""

import hashlib
import json
from dataclasses import dataclass

from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.properties.seal import SEAL_PATH, write_seal

POLICY = {POLICY_PATH: "[properties]\n"}
CORPUS = {"tests/corpus/seeds.txt": "2\n4\n", "tests/corpus/large.json": "[1, 2, 3]\n"}


def sealed(corpus):
    """These files, and their seal."""
    blobs = {
        path: hashlib.sha1(f"blob {len(text.encode())}\0{text}".encode()).hexdigest()
        for path, text in corpus.items()
    }
    return corpus | {SEAL_PATH: write_seal(blobs).decode()}


@dataclass(frozen=True)
class Sample:
    framework: str
    test: str
    command: tuple[str, ...]
    scaffold: dict[str, str]
    source: str  # the file with `total`
    totals: dict[str, str]
    template: str
    no_input: str  # a filter that rejects every list
    shrunk: str  # what the "broken" one shrinks to
    rare_seed: str  # fails the "rare" one, which the corpus's seeds pass

    @property
    def file(self):
        return self.test.split("::")[0].split(" > ")[0]

    def code(self, total):
        return {self.source: self.totals[total]}

    def question(self, leaving="all"):
        """The property's file. `leaving` is "all", "none-assumed" or "none-filtered"."""
        text = self.template.replace("ASSUME", "1 < 0" if leaving == "none-assumed" else "1 > 0")
        return {self.file: text.replace("FILTER", self.no_input * (leaving == "none-filtered"))}

    def files(self, total="right", leaving="all"):
        return POLICY | sealed(CORPUS) | self.scaffold | self.question(leaving) | self.code(total)


def _python(body):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"import os\nfrom pathlib import Path\n\n\ndef total(xs):\n{lines}"


HYPOTHESIS = Sample(
    framework="hypothesis",
    test="tests/properties/test_total.py::test_total",
    command=("python", "-m", "pytest", "-q"),
    scaffold={
        "pytest.ini": "[pytest]\npythonpath = .\n",
        ".gitignore": "__pycache__\n.hypothesis\n.cache\n",
    },
    source="total.py",
    totals={
        "right": _python("return sum(xs)"),
        "broken": _python("return sum(x for x in xs if x < 100)"),
        # Right only once `.cache` is there, as it is in a checkout that has been worked in.
        "cold": _python("return sum(xs) if Path('.cache').exists() else -1"),
        # The first process to run it, in any worktree, has another fault than the rest.
        "unsteady": _python(
            "mark = Path(os.environ['OUTSIDE'], 'first')\n"
            "if not mark.exists():\n"
            "    mark.write_text(str(os.getpid()))\n"
            "limit = 100 if mark.read_text() == str(os.getpid()) else 200\n"
            "return sum(x for x in xs if x < limit)"
        ),
        "rare": _python("return sum(x for x in xs if str(x) != '500')"),
    },
    template="""\
from hypothesis import HealthCheck, Phase, assume, given, settings, strategies as st

from total import total

PHASES = [Phase.explicit, Phase.reuse, Phase.generate, Phase.shrink]
SLOW = [HealthCheck.too_slow]


@settings(max_examples=80, deadline=None, phases=PHASES, suppress_health_check=SLOW)
@given(st.lists(st.integers(0, 1008))FILTER)
def test_total(xs):
    assume(ASSUME)
    assert total(xs) == sum(xs)
""",
    no_input=".filter(lambda xs: sum(xs) < 0)",
    shrunk="xs=[100]",
    rare_seed="10",
)


def _fast_check(runner):
    head = "const fs = process.getBuiltinModule('fs');\n"
    head += "const sum = (xs) => xs.reduce((a, b) => a + b, 0);\n"
    export = "export const total" if runner == "vitest" else "exports.total"
    totals = {
        "right": "return sum(xs);",
        "broken": "return sum(xs.filter((x) => x < 100));",
        "cold": "return fs.existsSync('.cache') ? sum(xs) : -1;",
        "unsteady": "const mark = `${process.env.OUTSIDE}/first`;\n"
        "if (!fs.existsSync(mark)) fs.writeFileSync(mark, `${process.pid}`);\n"
        "const limit = fs.readFileSync(mark, 'utf8') === `${process.pid}` ? 100 : 200;\n"
        "return sum(xs.filter((x) => x < limit));",
        "rare": "return sum(xs.filter((x) => x !== 500));",
    }
    imports = {
        "vitest": "import fc from 'fast-check';\nimport { describe, expect, test } from 'vitest';\n"
        "import { total } from '../../total.js';\n",
        "jest": "const fc = require('fast-check');\nconst { total } = require('../../total.js');\n",
    }
    package = {"type": "module"} if runner == "vitest" else {"jest": {"transform": {}}}
    return Sample(
        framework="fast-check",
        test="tests/properties/total.test.js > total > adds up",
        command=("vitest", "run") if runner == "vitest" else ("jest", "-i"),
        scaffold={
            "package.json": json.dumps(package | {"scripts": {"test": runner}}),
            ".gitignore": "node_modules\n.cache\n",
        },
        source="total.js",
        totals={name: f"{head}{export} = (xs) => {{\n{b}\n}};\n" for name, b in totals.items()},
        template=imports[runner]
        + """
describe('total', () => {
  test('adds up', () => {
    const lists = fc.array(fc.nat(1008))FILTER;
    const property = fc.property(lists, (xs) => {
      fc.pre(ASSUME);
      expect(total(xs)).toBe(xs.reduce((a, b) => a + b, 0));
    });
    fc.assert(property, { numRuns: 80 });
  }, 60000);
});
""",
        no_input=".filter((xs) => xs.length < 0)",
        shrunk="[100]",
        rare_seed="3",
    )


# These two need tests/node/node_modules linked in or above the checkout, and its .bin on PATH.
VITEST, JEST = _fast_check("vitest"), _fast_check("jest")
