"""What the harness cannot run, it says how to mend from GitHub, where a comment has no flags."""

import re

from flakewarden.bot.demo.standin.objects import SUBMODULE, Entry
from flakewarden.checks.runs.upload import Failure
from tests.door import COMMAND, SHELL_TEST, shell_test
from tests.project import Project
from tests.stories.driver import POLICY, RUNNER
from tests.stories.real import Real
from tests.stories.runner import trailers

FEW_RUNS = "[reproduce]\nmin_runs = 5\n"
TEST = "shop.CartTest::adds()"
# Gradle itself takes ten seconds a run. This leaves its report where it does.
PROGRAM = """\
#!/bin/sh
grep -q TreeSet src/Cart.java || [ "$TZ" = UTC ] || fault='<failure message="41">41</failure>'
mkdir -p build/test-results/test
echo "<testsuite><testcase classname='shop.CartTest' name='adds()'>$fault</testcase></testsuite>" \\
  > build/test-results/test/TEST-shop.CartTest.xml
[ -z "$fault" ]
"""
GRADLE = {
    "build.gradle": "plugins { id 'java' }\n",
    "src/Cart.java": "class Cart { HashSet a; }\n",
    "src/test/java/shop/CartTest.java": "package shop; class CartTest { void adds() {} }\n",
}


def policy_lines(said):
    """What a message says to put in the policy."""
    line, table = re.search(r"put `(.*?)` under `(.*?)`", said.replace("\\", "")).groups()
    return f"{table}\n{line}\n"


def test_a_gradle_suite_is_given_its_policy_lines_and_its_look_again(begin, tmp_path):
    story = begin(RUNNER | GRADLE | {POLICY: FEW_RUNS})
    (tmp_path / "gradle").write_text(PROGRAM)
    (tmp_path / "gradle").chmod(0o755)
    real = Real(story, tmp_path, ["gradle", "test"])
    real.env["PATH"] = f"{tmp_path}:{story.environment()['PATH']}"
    report = "--report", "build/test-results/test"
    real.ci("main", *report, TZ="Asia/Tokyo")
    real.ci(real.run, *report, TZ="UTC")
    assert story.verdict() == ("failure", "1 red")
    fix = {"src/Cart.java": "class Cart { TreeSet a; }\n"}
    pull = story.open_pr(fix, trailers(TEST, "src/Cart.java"))
    real.ci(pull, *report)

    story.comment(pull, "/flake reproduce")
    real.work()
    said = story.summary(pull)
    assert "the look is given back" in said

    story.merge(story.open_pr({POLICY: FEW_RUNS + policy_lines(said)}))
    story.comment(pull, re.search("/flake reproduce.*", said)[0])
    done = real.work(TZ="Asia/Tokyo")

    assert "Accepted at [look 1]" in story.summary(pull), done.stderr
    assert story.verdict(pull) == ("success", "1 explained")


def test_a_changed_pin_is_given_its_policy_lines_and_spends_no_look(begin, tmp_path):
    story = begin(RUNNER | {"requirements.txt": "dep==1\n"})
    story.flake()
    pull = story.open_pr({"requirements.txt": "dep==2\n"}, trailers(causes="requirements.txt"))
    story.ci(pull)

    Real(story, tmp_path, ()).work()

    assert "the look is given back" in story.summary(pull)
    install = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"
    assert policy_lines(story.summary(pull)) == f'[suites.tests]\nsetup = "{install}"\n'


def test_a_submodules_bump_is_a_cause_and_the_runner_fetches_it(begin, tmp_path):
    library = Project(tmp_path / "library")
    old, new = library.commit({"answer": "41"}), library.commit({"answer": "42"})
    files = {
        POLICY: f'{FEW_RUNS}[suites.tests]\ncommand = "{COMMAND}"\n',
        ".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {library.root}\n',
    }
    story = begin(RUNNER | files | shell_test("grep -q 42 lib/answer"))
    repo, real = story.repo, Real(story, tmp_path, ())

    def pin(branch, commit, message):
        tip = repo.sha("main")
        tree = repo.store.add_tree(repo.store.files(tip) | {"lib": Entry(SUBMODULE, commit)})
        repo.push(branch, repo.write_commit(tree, [tip], message, "author"), "author")

    pin("main", old, "Add the library")
    story.flake("main", Failure(test=SHELL_TEST, message="", text=""), tests=[SHELL_TEST])
    pin("bump", new, trailers(SHELL_TEST, "lib"))
    pull = repo.open_pull("bump", None, "author", "Bump", "")
    story.ci(pull, tests=[SHELL_TEST])
    story.comment(pull, "/flake reproduce")

    done = real.work(GIT_CONFIG_PARAMETERS="'protocol.file.allow=always'")

    assert story.verdict(pull) == ("success", "1 explained"), story.summary(pull) + done.stderr
