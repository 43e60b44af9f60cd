from tests.frameworks.sample import Sample
from tests.frameworks.samples import node

IMPORTS = "import { afterAll, beforeAll, describe, expect, test } from 'vitest';"
# vitest would put its own mode in $MODE.
CONFIG = "export default { test: { env: { MODE: process.env.MODE ?? '' }, bail: %d } };"

SAMPLE = Sample(
    files=node.package(type="module", scripts={"test": "vitest"})
    | {"a.test.js": IMPORTS + node.TESTS, "vitest.config.js": CONFIG % 0},
    identity="a.test.js > {}",
    file="a.test.js",
    prepare=node.prepare,
    command="vitest run",
    retrying="vitest run --retry=1",
    stopping={"vitest.config.js": CONFIG % 1},
    hanging="vitest run --testTimeout=2000",
    hook="a.test.js > (outside tests)",
    broken={"b.test.js": "throw new Error('cannot load');"},
    unloaded="b.test.js > (outside tests)",
    sets_aside=True,
)
