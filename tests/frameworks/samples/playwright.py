import json

from tests.frameworks.sample import Flake, Sample
from tests.frameworks.samples import node

IMPORTS = "const { test, expect } = require('@playwright/test'); const { afterAll } = test;"
DAY = """
test('is that of the date', () => expect(require('../day')('2027-01-04T20:00Z')).toBe(4));
"""


def config(**fields):
    fields = {"testDir": "e2e", "projects": [{"name": "web"}], "workers": 1, **fields}
    return {"playwright.config.js": f"module.exports = {json.dumps(fields)};\n"}


def prepare(request, above):
    # It would leave what it compiles in TMPDIR.
    return node.prepare(request, above) | {"PWTEST_CACHE_DIR": str(above / "compiled")}


PACKAGE = node.package(devDependencies={"@playwright/test": "*"}) | config()

SAMPLE = Sample(
    files=PACKAGE | {"e2e/a.spec.js": IMPORTS + node.TESTS},
    identity="[web] › e2e/a.spec.js › {}",
    file="e2e/a.spec.js",
    prepare=prepare,
    command="playwright test",
    retrying="playwright test --retries=1",
    stopping=config(maxFailures=1),
    hanging="playwright test --timeout=4000",
    hook="[web] › e2e/a.spec.js › (outside tests)",
    broken={"e2e/b.spec.js": "require('nothing-of-the-kind');\n"},
    unloaded="e2e/b.spec.js › (outside tests)",
    sets_aside=True,
    flake=Flake(
        files=PACKAGE
        | {
            "e2e/day.spec.js": IMPORTS + DAY,
            "day.js": "module.exports = (at) => new Date(at).getDate();\n",
        },
        test="[web] › e2e/day.spec.js › is that of the date",
        fix={"day.js": "module.exports = (at) => new Date(at).getUTCDate();\n"},
    ),
)
