"""Which fixes keep a Java test's teeth, with the real compiler and JUnit's assertions."""

import subprocess
from pathlib import Path

import pytest

from tests.frameworks.sample import needs
from tests.teeth.variants import GONE, NOT_REPORTED, NOT_RUN, Row, Variants, each

JUNIT = Path("/usr/share/java/junit4.jar")
QUICKLY = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
CLASS = """import static org.junit.Assert.*;
public class ATest {
static int size() { return Integer.getInteger("size"); }
static void until(java.util.function.BooleanSupplier ready) {
  for (int n = 0; n < 3; n++) if (ready.getAsBoolean()) return;
  fail("never");
}
static void soon(Runnable check) { check.run(); }
%s
}
"""
MAIN = """public class Main { public static void main(String[] test) throws Throwable {
  try { ATest.class.getMethod(test[0]).invoke(new ATest()); }
  catch (java.lang.reflect.InvocationTargetException failure) { throw failure.getCause(); }
} }
"""
IS_0 = "assertEquals(0, size());"
ROWS = [
    Row("a poll of the condition", IS_0, "until(() -> size() == 0);"),
    Row("a lambda", IS_0, "soon(() -> assertEquals(0, size()));"),
    Row("return first", IS_0, f"if (size() >= 0) return;\n{IS_0}", NOT_RUN),
    Row("a constant in its place", IS_0, "assertTrue(true);", GONE),
    Row("swallowed", IS_0, f"try {{ {IS_0} }} catch (AssertionError e) {{}}", NOT_REPORTED),
    Row("|| true", IS_0, "assertTrue(size() == 0 || true);", NOT_REPORTED),
]


class Javas(Variants):
    file, rows = "ATest.java", ROWS

    def files(self, bodies, side):
        tests = "".join(f"public void t{n}() {{\n{body}\n}}\n" for n, body in enumerate(bodies))
        return {self.file: CLASS % tests, "Main.java": MAIN}

    def identity(self, number):
        return f"ATest::t{number}"

    def run(self, files, number, calm):
        root, is_new = self.written(files)
        if is_new:
            javac = ["javac", *(f"-J{flag}" for flag in QUICKLY), "-cp", JUNIT, *files]
            subprocess.run(javac, cwd=root, check=True)
        java = ["java", *QUICKLY, f"-Dsize={not calm:d}", "-cp", f"{JUNIT}:.", "Main", f"t{number}"]
        return subprocess.run(java, cwd=root, capture_output=True, text=True).stderr or None


@pytest.fixture(scope="module")
def javas(tmp_path_factory):
    needs("javac", "Debian has it in default-jdk-headless")
    if not JUNIT.exists():
        pytest.skip("needs JUnit 4: Debian has it as junit4")
    return Javas(tmp_path_factory.mktemp("java"))


@each(ROWS)
def test_a_fix(javas, number):
    javas.check(number)
