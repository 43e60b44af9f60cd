"""What is particular to mocha, with the real tool."""

import shlex

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.checks.signatures import sign
from tests.frameworks.samples import node
from tests.jobs import job, leases

CART = """
const assert = require('assert');
function check() { assert.strictEqual(1, 2); }
describe('cart', () => { it('wobbles', () => check()); it('adds', () => {}); });
"""
WOBBLES = "test/a.js > cart > wobbles"
XUNIT = "mocha --reporter xunit --reporter-option output=r.xml"
LOGS = "const ran = (t) => () => require('fs').appendFileSync(process.env.OUTSIDE + '/ran', t);"


@pytest.fixture
def framework():
    return FRAMEWORKS["mocha"]


def run(door, files, command, *flags, leased=WOBBLES):
    package = node.package(devDependencies={"mocha": "*"})
    door.commit(package | {"test/a.js": CART} | files | leases(leased))
    return job(door, "run", *flags, "--", *shlex.split(command), env={})


def block(body):
    return {"test/b.js": f"describe('db', () => {{ {body} }});"}


@pytest.mark.parametrize(
    ("files", "flags", "subject"),
    [
        (
            block("beforeEach(() => { throw 1; }); it('a', () => {}); it('b', () => {});"),
            "--fail-hook-affected-tests",
            "test/b.js > db > (outside tests)",
        ),
        (
            block("it('a', () => { process.nextTick(() => { throw new Error('late'); }); });"),
            "",
            "(outside tests)",
        ),
        (block("it('a', () => process.exit(0));"), "", "test/b.js > db > a"),
        (block("it('a', () => process.kill(process.pid, 9));"), "-p -j2", "test/b.js > db > a"),
        ({"test/b.mjs": "import 'nothing-of-the-kind';"}, "", "test/b.mjs > (outside tests)"),
        (
            {"end.js": "exports.mochaGlobalTeardown = () => { throw new Error('leak'); };"},
            "--require end.js",
            "(outside tests)",
        ),
    ],
)
def test_what_fails_beside_a_leased_test_has_its_subject(door, files, flags, subject):
    done = run(door, files, f"mocha {flags}")
    assert done.code != 0
    assert set(done.failed) - {WOBBLES} == {subject}, done.output
    assert done.upload.problems


def test_a_lease_holds_in_workers_behind_flags_for_node(door):
    done = run(door, block("it('a', () => {});"), "mocha --parallel --jobs=2 --no-warnings")
    assert (done.code, done.failed, len(done.upload.passed)) == (0, [WOBBLES], 2), done.output


def test_a_report_keeps_its_names_and_signatures_in_ci_and_in_the_harness(door):
    done = run(door, {}, XUNIT, "--report=r.xml", leased="cart::wobbles")
    assert (done.code, done.upload.passed) == (0, ("cart::adds",)), done.output
    [recorded] = done.upload.failures
    [written] = job(door, "upload", "r.xml", "--exit-code=1").upload.failures
    [again] = door.run({}, "cart::wobbles").evidence.failures
    assert recorded == written
    assert (again.test, sign(again)) == (written.test, sign(written))
    assert sign(again).location == "to be strictly equal in check"
    assert door.run({}, "wobbles::cart wobbles").outcome == "failed"


def test_a_crash_has_the_reports_name_though_it_leaves_no_report(door):
    done = run(door, block("it('a', () => process.exit(0));"), XUNIT, "--report=r.xml")
    assert done.failed == ["cart::wobbles", "db::a"]


def test_the_harness_takes_the_scripts_flags_and_loads_what_serves_the_test(door):
    files = node.package(scripts={"test": "lint . && nyc mocha -r ./first.js 'spec/*.js'"}) | {
        "first.js": f"{LOGS} global.ran = ran;",
        "spec/hooks.js": "before(ran('root '));",
        "spec/other.js": "throw new Error('loaded'); describe('other', () => {});",
        "spec/a.js": """describe('a', function () {
            this.retries(2);
            it(`pays ${require('crypto').randomUUID()}`, () => { ran('pays ')(); throw 1; });
            describe('inner', () => { it('adds', ran('adds ')); it('drops', ran('drops ')); });
        });""",
    }
    seen = door.run(files, "spec/a.js > a > pays <uuid>", after=("spec/a.js > a > inner > adds",))
    assert (seen.outcome, (door.outside / "ran").read_text()) == ("failed", "root adds pays ")
