"""Compiles our extension of Maven with the user's JDK, and has Maven load it."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from flakewarden.bot.runner.checkout import text_of
from flakewarden.bot.runner.frameworks.toolchain import append, on_path
from flakewarden.checks.errors import BadInput

_OPTION = "-Dmaven.ext.class.path="
_INJECTED = Path(__file__).resolve().parent / "injected"
_DECLARATION = re.compile(r"^package ([\w.]+);.*? public @?\w+ (\w+).*(?:\n .*)*", re.MULTILINE)
_JAVAC = (
    *("-source", "8", "-target", "8", "-nowarn", "-proc:none", "-implicit:none"),
    *("-J-XX:+IgnoreUnrecognizedVMOptions", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"),
)
_INDEXES = {
    "extension/META-INF/sisu/javax.inject.Named": [
        f"flakewarden.maven.Extension${component}" for component in ("Goals", "Mojos", "Events")
    ],
    "fork/META-INF/services/org.junit.platform.launcher.TestExecutionListener": [
        "flakewarden.shared.PlatformListener"
    ],
}


def classes_in(folder: Path) -> Path:
    return folder / "flakewarden-maven" / "extension"


def compile_into(folder: Path, env: Mapping[str, str]) -> Path:
    """Gives the extension's classes, which have those for Surefire's forks beside them."""
    classes = classes_in(folder)
    if classes.exists():
        return classes
    kept = _place_in_cache()
    if os.path.isdir(kept):  # noqa: PTH112 (Path's raises in another user's home)
        shutil.copytree(kept, classes.parent)
        return classes
    _compile(classes, env)
    with suppress(OSError):  # a home that cannot be written, or another process was first
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as partial:
            shutil.copytree(classes.parent, Path(partial, "whole")).rename(kept)
    return classes


def _place_in_cache() -> Path:
    sources = b"".join(file.read_bytes() for file in (Path(__file__), *sorted(_INJECTED.iterdir())))
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache, "flakewarden", f"maven-{sha256(sources).hexdigest()[:16]}")


def _compile(classes: Path, env: Mapping[str, str]) -> None:
    home = env.get("JAVA_HOME")
    javac = (home and shutil.which("javac", path=Path(home, "bin"))) or on_path(env, "javac")
    if not javac:
        raise BadInput("our extension of Maven needs javac, in JAVA_HOME or on PATH")
    declared, compiled = classes.with_name("declared"), classes.with_name("compiled")
    for found in _DECLARATION.finditer((_INJECTED / "declarations.txt").read_text()):
        _write(declared.joinpath(*found[1].split("."), f"{found[2]}.java"), [found[0]])
    compiled.mkdir(exist_ok=True)
    done = subprocess.run(
        [javac, *_JAVAC, "-cp", declared, "-d", compiled, *sorted(_INJECTED.glob("*.java"))],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    if done.returncode:
        raise BadInput(f"{javac} cannot compile our extension of Maven: {done.stdout[:300]}")
    shutil.copytree(compiled / "flakewarden/shared", classes.parent / "fork/flakewarden/shared")
    compiled.rename(classes)
    for name, lines in _INDEXES.items():
        _write(classes.parent / name, lines)
    shutil.rmtree(declared)


def option(classes: Path, folder: Path, env: Mapping[str, str], words: Sequence[str] = ()) -> str:
    """The option that loads it, after the user's own extensions: Maven heeds only one."""
    top = next((at / ".mvn" for at in (folder, *folder.parents) if (at / ".mvn").is_dir()), None)
    jvm, maven = (text_of(top / name) if top else "" for name in ("jvm.config", "maven.config"))
    strongest_last = f"{jvm} {env.get('MAVEN_OPTS', '')} {maven} {env.get('MAVEN_ARGS', '')}"
    theirs = [word for word in (*strongest_last.split(), *words) if word.startswith(_OPTION)]
    return f"{theirs[-1]}{os.pathsep}{classes}" if theirs else f"{_OPTION}{classes}"


def add_to_options(env: dict[str, str], classes: Path, folder: Path) -> None:
    """Reaches a Maven that a script starts."""
    word = option(classes, folder, env)
    if " " not in word:
        append(env, "MAVEN_OPTS", " ", word)
    elif os.name == "nt":  # elsewhere, Maven's script splits the variable at every space
        append(env, "MAVEN_OPTS", " ", f'"{word}"')


def add_to_command(command: Sequence[str], classes: Path) -> list[str]:
    others = (word for word in command if not word.startswith(_OPTION))
    return [*others, option(classes, Path.cwd(), os.environ, command)]


def _write(file: Path, lines: list[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"{line}\n" for line in lines))
