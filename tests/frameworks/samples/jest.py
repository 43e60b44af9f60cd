from tests.frameworks.sample import Sample
from tests.frameworks.samples import node

JEST = "jest -i --cacheDirectory=../jest-cache"  # or it stays in $TMPDIR

SAMPLE = Sample(
    files=node.package(jest={"transform": {}})
    | {"a.test.js": node.TESTS, "retry.js": "jest.retryTimes(1);"},
    identity="a.test.js > {}",
    file="a.test.js",
    prepare=node.prepare,
    command=JEST,
    retrying=f"{JEST} --setupFilesAfterEnv=./retry.js",
    stopping_command=f"{JEST} --bail",
    hanging=f"{JEST} --testTimeout=2000",
    hook="a.test.js > (outside tests)",
    broken={"b.test.js": "throw new Error('cannot load');"},
    unloaded="b.test.js > (outside tests)",
    sets_aside=True,
)
