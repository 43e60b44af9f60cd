import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.frameworks.sample import Flake, Sample, needs

DEBIAN = Path("/usr/share/maven-repo")
INSTALL = (
    "apt-get install maven default-jdk-headless libsurefire-java junit4 junit5"
    " libmaven-compiler-plugin-java libmaven-resources-plugin-java"
)
JUNIT4, JUNIT5 = ("junit", "junit"), ("org.junit.jupiter", "junit-jupiter")
# Most of a run is the start of three JVMs.
QUICKLY = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xverify:none"


def installed(group, artifact):
    """The newest version that Debian's repository has."""
    found = [path.name for path in DEBIAN.joinpath(*group.split("."), artifact).glob("*.*[0-9]")]
    return max(found, key=lambda name: [*map(int, name.split("."))], default=None)


def coordinates(group, artifact):
    version = installed(group, artifact) or 1
    return (
        f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    )


def plugin(name, inside=""):
    own = coordinates("org.apache.maven.plugins", f"maven-{name}-plugin")
    return f"<plugin>{own}{inside}</plugin>"


def pom(name="shop", *, using=(JUNIT4,), surefire="", plugins="", more=""):
    dependencies = "".join(f"<dependency>{coordinates(*one)}</dependency>" for one in using)
    return f"""<project><modelVersion>4.0.0</modelVersion>{coordinates("shop", name)}{more}
    <properties><maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target></properties>
    <dependencies>{dependencies}</dependencies>
    <build><plugins>{plugin("resources")}{plugin("compiler")}
    {plugin("surefire", f"<configuration>{surefire}</configuration>")}{plugins}
    </plugins></build></project>"""


@cache
def home(folder):
    """A user's home, whose settings name a local repository of links to Debian's."""
    (folder / ".m2").mkdir(parents=True)
    subprocess.run(["cp", "-rs", DEBIAN, folder / "repository"], check=True)
    settings = f"<offline>true</offline><localRepository>{folder}/repository</localRepository>"
    (folder / ".m2/settings.xml").write_text(f"<settings>{settings}</settings>")
    return folder


def prepare(request, above):
    for program in ("mvn", "javac"):
        needs(program, INSTALL)
    if not installed("org.apache.maven.plugins", "maven-surefire-plugin"):
        pytest.skip(f"needs Surefire in {DEBIAN}: {INSTALL}")
    own = home(request.getfixturevalue("tmp_path_factory").getbasetemp() / "maven-home")
    return {"JAVA_TOOL_OPTIONS": f"-Duser.home={own} {QUICKLY}", "XDG_CACHE_HOME": str(own)}


FILE = "src/test/java/shop/CartTest.java"
# JUnit 4 would order the methods by the hashes of their names.
TESTS = """
package shop;
import java.nio.file.*;
import java.util.*;
import org.junit.*;
import org.junit.runner.*;
import org.junit.runners.*;
import org.junit.runners.model.*;

@RunWith(CartTest.InOrder.class)
public class CartTest {
    static final String MODE = String.valueOf(System.getenv("MODE"));
    public static class InOrder extends BlockJUnit4ClassRunner {
        public InOrder(Class<?> type) throws InitializationError { super(type); }
        protected List<FrameworkMethod> computeTestMethods() {
            List<FrameworkMethod> all = new ArrayList<>(super.computeTestMethods());
            String order = "first second third flaky fails skipped last";
            all.sort(Comparator.comparing(method -> order.indexOf(method.getName())));
            return all;
        }
    }
    static int ran(String title) throws Exception {
        Path log = Paths.get(System.getenv("OUTSIDE"), "ran");
        Files.write(log, (title + " ").getBytes(),
            StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        String[] titles = new String(Files.readAllBytes(log)).split(" ");
        return Collections.frequency(Arrays.asList(titles), title);
    }
    @AfterClass public static void shared() { Assert.assertNotEquals("hook", MODE); }
    @Test public void first() throws Exception { ran("first"); }
    @Test public void second() throws Exception {
        ran("second");
        Assert.assertNull(System.getenv("MARK"));
    }
    @Test public void third() throws Exception {
        ran("third");
        if (MODE.equals("crash")) Runtime.getRuntime().halt(1);
        if (MODE.equals("hang")) Thread.currentThread().join();
    }
    @Test public void flaky() throws Exception { Assert.assertTrue(ran("flaky") > 1); }
    @Test public void fails() throws Exception { ran("fails"); Assert.fail("as ever"); }
    @Ignore @Test public void skipped() throws Exception { ran("skipped"); }
    @Test public void last() throws Exception { ran("last"); }
}
"""

DAY = """
package shop;
import java.time.*;
public class Day {
    public static int of(long seconds) {
        return Instant.ofEpochSecond(seconds).atZone(%s).getDayOfMonth();
    }
}
"""
DAY_TEST = """
package shop;
import org.junit.*;
public class DayTest {
    @Test public void evening() { Assert.assertEquals(1, Day.of(20 * 3600)); }
}
"""

SAMPLE = Sample(
    files={"pom.xml": pom(), FILE: TESTS, ".gitignore": "target\n"},
    identity="shop.CartTest::{}",
    file=FILE,
    prepare=prepare,
    command="mvn -B test",
    retrying="mvn -B test -Dsurefire.rerunFailingTestsCount=1",
    stopping={"pom.xml": pom(surefire="<skipAfterFailureCount>1</skipAfterFailureCount>")},
    hanging="mvn -B test -Dsurefire.timeout=3",
    hook="shop.CartTest::(outside tests)",
    broken={"src/test/java/shop/BrokenTest.java": "class BrokenTest { NoSuchType one; }"},
    unloaded="(outside tests)",
    sets_aside=True,
    flake=Flake(
        files={
            "pom.xml": pom(),
            "src/main/java/shop/Day.java": DAY % "ZoneId.systemDefault()",
            "src/test/java/shop/DayTest.java": DAY_TEST,
            ".gitignore": "target\n",
        },
        test="shop.DayTest::evening",
        fix={"src/main/java/shop/Day.java": DAY % "ZoneOffset.UTC"},
    ),
)
