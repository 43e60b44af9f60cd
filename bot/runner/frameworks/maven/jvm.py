"""The JVM, as a toolchain. It takes its home and temporary folders from no variable."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from flakewarden.bot.runner.frameworks.toolchain import Toolchain, append, prepend
from flakewarden.checks.reports.dialects.jvm import SOURCE_FILE

_REAL_HOME = "FLAKEWARDEN_JVM_HOME"
_HOME_OPTION = re.compile(r"""-Duser\.home=([^\s"']+)""")
# The build tools keep the user's own home, for its settings and downloads. Their forks do not.
_TOOL_OPTIONS = ("MAVEN_OPTS", "GRADLE_OPTS", "SBT_OPTS", "ANT_OPTS")
_SHARED_WITH_GRADLE = ("caches", "wrapper", "jdks", "*.properties", "init.gradle*", "init.d/*")
_ALWAYS_TEST = """\
// For mavenLocal(). The workers that run the tests have a home of their own.
System.setProperty('user.home', System.getenv('FLAKEWARDEN_JVM_HOME'))
allprojects {
    tasks.withType(AbstractTestTask).configureEach {
        outputs.upToDateWhen { false }
        outputs.doNotCacheIf('a replayed result is no run') { true }
    }
}
"""


class Jvm(Toolchain):
    language = "Java"
    source_file = SOURCE_FILE
    test_file = re.compile(r"(?:^|/)src/(?:test|it|[\w-]+[tT]est)/|(?:Tests?|IT|Spec)\.\w+$")

    def runtime(self) -> str:
        home = os.environ.get("JAVA_HOME")
        try:
            java = Path(home, "bin", "java") if home else "java"
            said = subprocess.run([java, "-version"], capture_output=True, errors="replace").stderr
        except OSError:
            return ""
        return f"java{found[1]}" if (found := re.search(r'version "(1\.\d+|\d+)', said)) else ""

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        usual = os.environ.get("HOME", "")
        if sys.platform != "win32":
            import pwd

            with suppress(KeyError):
                usual = pwd.getpwuid(os.getuid()).pw_dir
        home = [usual, *_HOME_OPTION.findall(env.get("JAVA_TOOL_OPTIONS", ""))][-1]
        env[_REAL_HOME] = home
        env.setdefault("MAVEN_USER_HOME", f"{os.environ.get('HOME', home)}/.m2")  # the wrapper's
        env.setdefault("GRADLE_USER_HOME", f"{home}/.gradle")
        return command

    def enter(self, env: dict[str, str], built: Path) -> None:
        own = f"-Duser.home={env['HOME']}", f"-Djava.io.tmpdir={env['TMPDIR']}"
        append(env, "JAVA_TOOL_OPTIONS", " ", shlex.join(own))
        home = Path(env[_REAL_HOME])
        if " " in str(home):  # their scripts split the variables at every space
            home = _link(built.with_name("jvm-home"), home)
        for name in _TOOL_OPTIONS:
            prepend(env, name, " ", f"-Duser.home={home}")
        # A daemon would keep the folders of the run that started it.
        append(env, "GRADLE_OPTS", " ", "-Dorg.gradle.daemon=false")
        env["GRADLE_USER_HOME"] = str(_gradle_home(Path(env["GRADLE_USER_HOME"]), built))


def _gradle_home(real: Path, built: Path) -> Path:
    """The user's settings and downloads, with a script that lets no test task be left out."""
    own = built / "gradle-home"
    if not own.exists():
        (own / "init.d").mkdir(parents=True)
        (own / "init.d" / "flakewarden.gradle").write_text(_ALWAYS_TEST)
        shared = map(real.glob, _SHARED_WITH_GRADLE) if os.access(real, os.R_OK) else ()
        for path in (path for found in shared for path in found):
            _link(own / path.relative_to(real), path)
    return own


def _link(link: Path, target: Path) -> Path:
    if not link.is_symlink():
        link.symlink_to(target)
    return link


JVM = Jvm()
