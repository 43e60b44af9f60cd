"""What Maven has beyond the contract: modules, later phases, JUnit 5 and the JVM's folders."""

import os
import shlex
from pathlib import Path

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import Launch, Side
from flakewarden.bot.runner.frameworks.maven.jvm import JVM
from flakewarden.bot.runner.frameworks.maven.modules import has_pom_nearby
from flakewarden.checks.signatures import sign
from tests.door import Door
from tests.frameworks.samples.maven import JUNIT5, plugin, pom
from tests.jobs import job, leases

CART = "cart/src/test/java/shop/CartTest.java"
TILL = "till/src/test/java/shop/TillTest.java"
SUMS, DEEP = "shop.CartTest::sums", "shop.TillTest$Open::deep"
# Stands for `install`, `deploy` and whatever else follows the tests.
LATER = plugin(
    "resources",
    """<executions><execution><phase>prepare-package</phase><goals><goal>copy-resources</goal></goals>
    <configuration><outputDirectory>${env.OUTSIDE}/${project.artifactId}</outputDirectory>
    <resources><resource><directory>src</directory></resource></resources>
    </configuration></execution></executions>""",
)
MODULES = {
    ".gitignore": "target\n",
    "pom.xml": pom(
        using=(),
        more="<packaging>pom</packaging><modules><module>cart</module><module>till</module></modules>",
    ),
    "cart/pom.xml": pom("cart", using=[JUNIT5], plugins=LATER),
    "till/pom.xml": pom("till", using=[JUNIT5, ("shop", "cart")], plugins=LATER),
    "cart/src/main/java/shop/Cart.java": "package shop; public class Cart {}",
    CART: """package shop;
        import org.junit.jupiter.api.*;
        import org.junit.jupiter.params.*;
        import org.junit.jupiter.params.provider.*;
        class CartTest {
            @ParameterizedTest @ValueSource(ints = {1, 2})
            void sums(int n) { Assertions.assertEquals(1, n); }
        }""",
    TILL: """package shop;
        import org.junit.jupiter.api.*;
        class TillTest {
            @Test void opens() { new Cart(); }
            @Nested class Open {
                @Test void deep() {
                    if (System.getenv("CRASH") != null) Runtime.getRuntime().halt(1);
                    Assertions.assertEquals(System.getenv("HOME"), System.getProperty("user.home"));
                    Assertions.assertEquals(
                        System.getenv("TMPDIR"), System.getProperty("java.io.tmpdir"));
                    new Cart();
                }
            }
        }""",
}


@pytest.fixture
def framework():
    return FRAMEWORKS["maven"]


def went_on(door):
    return sorted(folder.name for folder in door.outside.iterdir())


def test_a_build_goes_on_past_a_leased_failure_and_no_further_than_another(door):
    door.commit(MODULES | leases(SUMS))
    done = job(door, "run", "--", "mvn", "-B", "prepare-package")
    assert (done.code, went_on(door)) == (1, ["cart"]), done.output
    assert f"not under a lease: {DEEP}" in done.said
    assert done.upload.problems == ()
    assert {(one.file, one.line) for one in done.upload.failures} == {(CART, 7), (TILL, 8)}

    # What the release before the extension read, through --report.
    reports = job(door, "upload", "--exit-code", "1", "*/target/surefire-reports/TEST-*.xml").upload
    assert (reports.passed, reports.variant) == (done.upload.passed, done.upload.variant)
    signed = [{(one.test, sign(one)) for one in it.failures} for it in (reports, done.upload)]
    assert signed[0] == signed[1]

    door.commit(leases(DEEP))
    done = job(door, "run", "--", "mvn", "-B", "test")
    assert (done.code, done.failed) == (1, [f"{SUMS}{{int}}[2]"])  # not from till's old report
    assert done.upload.problems == ("Maven left out modules after one failed: till",)


def test_the_harness_runs_a_test_of_one_module_in_a_world_of_its_own(door):
    with door.harness(MODULES, DEEP, suite={"command": "mvn -q test"}) as once:
        seen = once()
        assert (seen.reported, seen.file) == ({DEEP: "passed"}, TILL), seen.evidence.output
        assert [one.type for one in once(env={"CRASH": "1"}).evidence.failures] == ["Crash"]


def test_without_the_extension_new_reports_are_read_and_the_exit_code_stands(tmp_path):
    door = Door(tmp_path)
    report = """<testsuite><property name="surefire.test.class.path"/>
        <testcase classname="%s" name="a"><failure/></testcase></testsuite>"""
    door.commit(
        {
            "mvnw": "#!/bin/sh\ncp new.xml a/b/target/failsafe-reports/TEST-New.xml; exit 1\n",
            "new.xml": report % "New",
            "a/b/pom.xml": "",
            "a/b/target/failsafe-reports/TEST-Old.xml": report % "Old",
            "jdk/bin/javac": "#!/bin/sh\necho too old; exit 1\n",
        }
        | leases("New::a")
    )
    for script in ("mvnw", "jdk/bin/javac"):
        (door.root / script).chmod(0o755)
    door.commit()
    env = {"JAVA_HOME": str(door.root / "jdk"), "XDG_CACHE_HOME": str(tmp_path)}
    done = job(door, "run", "--", "./mvnw", "test", env=env)
    assert (done.code, done.failed) == (1, ["New::a"])
    assert "cannot compile our extension of Maven: too old" in done.said


def words_for(root, command, test, file=TILL):
    side = Side(
        command=command,
        root=root,
        folder=root,
        tracked={*MODULES, file},
        test_files=[file],
        built=root,
        hooks=root,
    )
    launch = Launch(
        side=side,
        test=test,
        files=[file],
        after=(),
        twice=False,
        in_suite=False,
        order_seed=None,
        one_process=False,
        output=root,
        junit=root / "junit-0.xml",
    )
    return shlex.split(FRAMEWORKS["maven"].command_line(launch))


@pytest.mark.parametrize(
    ("command", "kept", "phase"),
    [
        ("mvn", "mvn", "test"),
        ("./mvnw clean install -P deploy -Da='b test'", "./mvnw -P deploy '-Da=b test'", "package"),
        ("cd . && env A=1 mvn deploy -q", "cd . && env A=1 mvn -q", "package"),
    ],
)
def test_a_suites_command_keeps_its_options_and_loses_its_phases(tmp_path, command, kept, phase):
    words = words_for(tmp_path, command, DEEP)
    assert (words[: words.index("-B")], words[-1]) == (shlex.split(kept), phase)


@pytest.mark.parametrize(
    ("test", "selected"),
    [
        ("shop.TillTest::sums{int}[2]", "shop.TillTest#sums+sums[*]"),
        ("shop.TillTest::sums[0: a(b)]", "shop.TillTest#sums+sums[*]"),
        ("shop.TillTest::it adds, too", "shop.TillTest"),
        ("shop.TillTest::(outside tests)", "shop.TillTest"),
        ("deep", "shop.TillTest,shop.TillTest$*"),
    ],
)
def test_a_name_in_surefires_notation(tmp_path, test, selected):
    door = Door(tmp_path)
    door.write(MODULES)
    assert f"-Dflakewarden.tests={selected}" in words_for(door.root, "mvn", test)


def test_an_integration_test_is_left_to_failsafe(tmp_path):
    (tmp_path / "pom.xml").write_text("<artifactId>maven-failsafe-plugin</artifactId>")
    words = words_for(tmp_path, "mvn", "shop.TillIT::a", TILL.replace("Test", "IT"))
    assert ("-Dflakewarden.goal=integration-test" in words, words[-1]) == (True, "verify")
    assert words_for(tmp_path, "mvn", DEEP)[-1] == "test"


def test_the_users_own_extension_is_still_loaded(tmp_path):
    (tmp_path / ".mvn").mkdir()
    (tmp_path / ".mvn/maven.config").write_text("-q\n-Dmaven.ext.class.path=spy.jar\n")
    [option] = [word for word in words_for(tmp_path, "mvn", DEEP) if "maven.ext" in word]
    assert option.startswith(f"-Dmaven.ext.class.path=spy.jar{os.pathsep}{tmp_path}")


@pytest.mark.parametrize(
    ("pom_file", "is_near"),
    [("pom.xml", True), ("here/a/b/pom.xml", True), ("here/node_modules/a/pom.xml", False)],
)
def test_only_a_script_near_a_pom_pays_for_the_extension(tmp_path, pom_file, is_near):
    for folder in (tmp_path / "here", (tmp_path / pom_file).parent):
        folder.mkdir(parents=True, exist_ok=True)
    (tmp_path / pom_file).touch()
    assert has_pom_nearby(tmp_path / "here") == is_near


def test_gradle_keeps_the_users_downloads_and_settings_and_not_its_daemons(tmp_path):
    real = tmp_path / "home/.gradle"
    for name in ("caches/a", "daemon/a", "init.d/mirror.gradle", "gradle.properties"):
        (real / name).parent.mkdir(parents=True, exist_ok=True)
        (real / name).touch()
    env = {"JAVA_TOOL_OPTIONS": f"-Duser.home={real.parent}"}
    JVM.pin(env, tmp_path, "./gradlew test")
    env |= {"HOME": "/run/home", "TMPDIR": "/run/tmp"}
    JVM.enter(env, tmp_path / "built")
    own = Path(env["GRADLE_USER_HOME"])
    linked = {str(path.relative_to(own)) for path in own.rglob("*") if path.is_symlink()}
    assert linked == {"caches", "init.d/mirror.gradle", "gradle.properties"}
    assert env["JAVA_TOOL_OPTIONS"].endswith("-Duser.home=/run/home -Djava.io.tmpdir=/run/tmp")


def test_a_runner_that_never_ends_a_test_has_not_crashed(door):
    careless = """package shop;
        import org.junit.runner.*;
        import org.junit.runner.notification.*;
        @RunWith(StepsTest.Steps.class)
        public class StepsTest {
            public static class Steps extends Runner {
                public Steps(Class<?> type) {}
                public Description getDescription() { return step("whole"); }
                Description step(String name) {
                    return Description.createTestDescription(StepsTest.class, name);
                }
                public void run(RunNotifier notifier) {
                    notifier.fireTestStarted(step("open"));
                    notifier.fireTestStarted(step("whole"));
                    notifier.fireTestFinished(step("whole"));
                }
            }
        }"""
    door.commit({"pom.xml": pom(), "src/test/java/shop/StepsTest.java": careless})
    done = job(door, "run", "--", "mvn", "-B", "test")
    assert (done.code, done.upload.passed) == (0, ("shop.StepsTest::whole",)), done.output
