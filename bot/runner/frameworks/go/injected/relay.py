"""Runs `go test` or gotestsum as it was asked for, and records its events.

Its arguments are the folder for the record, and then the command. In the harness a variable says
how to steer that command, and may name a test binary to run in its place.
"""

import json
import os
import posixpath
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from .arguments import (
    FOR_BINARY,
    Flags,
    Invocation,
    is_on,
    left_undone,
    read_goflags,
    read_invocation,
    spelt,
    without,
)
from .mains import failing_main
from .printer import Printer
from .record import Record
from .recorder import Event, Recorder

STEERING = "FLAKEWARDEN_GO_STEERING"
# A steered run has no use for these, and they would make it slower or another kind of run.
NOT_STEERED = {
    *("artifacts", "bench", "blockprofile", "cover", "covermode", "coverpkg", "coverprofile"),
    *("cpuprofile", "fuzz", "json", "memprofile", "mutexprofile", "o", "outputdir", "trace", "v"),
}

_STOPPING = ("SIGBREAK", "SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
_PASSED_ON = [one for one in signal.Signals if one.name in _STOPPING]
_NOT_BUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_ALL_IN_EVENTS = 24  # the first Go 1.N whose events show every package that it could not build
_NOT_FOUND = 127


class Relay:
    def __init__(self, folder: Path, invocation: Invocation, version: str, goflags: str) -> None:
        self._invocation, self._goflags = invocation, read_goflags(goflags)
        minor = re.search(r"go1\.(\d+)", version)
        self._minor = int(minor[1]) if minor else _ALL_IN_EVENTS
        self._record = Record(folder, minor[0] if minor else "")
        style = (invocation.gotestsum or {}).get("junitfile-testcase-classname", "")
        self._recorder = Recorder(self._record.write, _class_names(style))
        self._signals: list[int] = []

    def go_test(self, words: list[str]) -> int:
        flags, at = [*self._goflags, *self._invocation.flags], len(self._invocation.program)
        if "json" in dict(flags):
            return self._conclude(self._relay(words, None))
        is_fuzzing, has_packages = is_on(flags, "fuzz"), bool(self._invocation.packages)
        streams = is_fuzzing or is_on(flags, "bench") or not has_packages
        printer = Printer(_print, verbose=is_on(flags, "v"), shows_passes=streams)
        code = self._relay([*words[:at], "-json", *words[at:]], printer)
        if self._recorder.failing and has_packages and not is_fuzzing:
            _print("FAIL\n")
        return self._conclude(code)

    def gotestsum(self, words: list[str]) -> int:
        own, at = self._invocation.gotestsum or {}, len(self._invocation.program)
        files, added = {}, []
        for flag in ("jsonfile", *(["junitfile"] if self._minor < _ALL_IN_EVENTS else ())):
            if not (named := own.get(flag) or os.environ.get(f"GOTESTSUM_{flag.upper()}")):
                named = str(self._record.path.with_suffix(f".{flag}"))
                added.append(f"--{flag}={named}")
            files[flag] = Path(named)
        before = {flag: _version(file) for flag, file in files.items()}
        code = self._start([*words[:at], *added, *words[at:]], None).wait()
        written = {flag: file for flag, file in files.items() if _version(file) != before[flag]}
        if "jsonfile" in written:
            with written["jsonfile"].open("rb") as lines:
                for event in (event for line in lines for event in _events(line)):
                    self._pass_on(event, None)
        if code and "junitfile" in written and _counts_errors(written["junitfile"]):
            self._record.write({"problem": "gotestsum counted errors that are in no test"})
        return self._conclude(code)

    def steered(self, steering: Event) -> int:
        invocation, printer = self._invocation, Printer(_print, verbose=False, shows_passes=True)
        asked: Flags = [(name, value) for name, value in steering["flags"]]
        if not (binary := steering.get("binary")):
            flags = [*without(invocation.flags, NOT_STEERED), *asked, ("json", "true")]
            words = invocation.as_go_test(flags, steering.get("packages") or invocation.packages)
            return self._conclude(self._relay(words, printer))
        # As `go test` starts it.
        flags = without([("timeout", "10m"), *self._goflags, *invocation.flags], NOT_STEERED)
        through = shlex.split(dict(flags).get("exec", ""))
        flags = [flag for flag in (*flags, *asked) if flag[0] in FOR_BINARY]
        flags += [("paniconexit0", "true"), ("v", "test2json" if self._minor > 19 else "true")]
        os.chdir(steering["folder"])
        os.environ["PWD"] = steering["folder"]
        converter = [steering["converter"], "-t", "-p", steering["package"]]
        words = [*converter, *through, binary, *spelt(flags, "-test."), *invocation.rest]
        return self._conclude(self._relay(words, printer))

    def _start(self, words: list[str], stdout: int | None) -> "subprocess.Popen[bytes]":
        child = subprocess.Popen(words, stdout=stdout, close_fds=False)

        def pass_on(number: int, _frame: object) -> None:
            self._signals.append(number)
            if sys.platform != "win32":  # where the console has told it already
                child.send_signal(number)

        for number in _PASSED_ON:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, pass_on)
        return child

    def _relay(self, words: list[str], printer: Printer | None) -> int:
        with self._start(words, subprocess.PIPE) as child:
            for line in child.stdout or ():
                events = list(_events(line))
                if not printer or not events:
                    _write(line)
                for event in events:
                    self._pass_on(event, printer)
        if printer:
            printer.close()
        return child.returncode

    def _pass_on(self, event: Event, printer: Printer | None) -> None:
        # An interrupted `go test` fails each package, and would have its running test blamed.
        if not self._signals or event["Action"] != "fail" or "Test" in event:
            self._recorder.add(event)
        if printer and event["Action"] == "build-output":
            sys.stderr.buffer.write(event["Output"].encode(errors="replace"))
            sys.stderr.buffer.flush()
        elif printer:
            printer.add(event)

    def _conclude(self, code: int) -> int:
        record, was_stopped = self._record, bool(self._signals) or code < 0
        self._recorder.close(was_stopped=was_stopped)
        if was_stopped or not record.exists:
            return code if code >= 0 else 128 - code
        failing = [test for tests in self._recorder.failing.values() for test in tests]
        if failing and (undone := left_undone(self._invocation, self._goflags, failing)):
            record.write({"problem": undone})
        if code == 1 and record.is_leased() and self._mains_pass():
            record.write({"set_aside": True})
            code = 0
        record.write({"end": True})
        return code

    def _mains_pass(self) -> bool:
        said = failing_main(self._invocation, self._recorder.failing, NOT_STEERED, self._minor)
        if said is not None:
            _write(said)
            problem = "a package with a TestMain fails without its leased tests too"
            self._record.write({"problem": problem})
        return said is None


def main() -> int:
    folder, *words = sys.argv[1:]
    # Taken away, so that a framework started by one of the tests is not recorded as well.
    os.environ.pop("FLAKEWARDEN_RECORDS", None)
    steering = json.loads(os.environ.pop(STEERING, "{}"))
    try:
        if not (folder and (invocation := read_invocation(words))):
            return _become(words)
        relay = Relay(Path(folder), invocation, *_settings(invocation, steering))
        if steering:
            return relay.steered(steering)
        return (relay.go_test if invocation.gotestsum is None else relay.gotestsum)(words)
    except BrokenPipeError:
        return 128 + 13
    except OSError as error:
        print(f"flakewarden: cannot run {words[0]!r}: {error}", file=sys.stderr)
        return _NOT_FOUND


def _become(words: list[str]) -> int:
    if sys.platform != "win32":  # where exec would start a second process, and end this one
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(words[0], words)
    return subprocess.call(words)


def _settings(invocation: Invocation, steering: Event) -> tuple[str, str]:
    """Go's version, and the flags that it adds to every command, perhaps from `go env -w`."""
    if "binary" in steering:
        return steering["version"], os.environ.get("GOFLAGS", "")
    go = invocation.program[0] if len(invocation.program) > 1 else "go"
    with suppress(OSError, ValueError, KeyError):
        asked = subprocess.run([go, "env", "-json", "GOVERSION", "GOFLAGS"], capture_output=True)
        said = json.loads(asked.stdout)
        return said["GOVERSION"], said["GOFLAGS"]
    return "", os.environ.get("GOFLAGS", "")


def _events(line: bytes) -> Iterator[Event]:
    text = line.decode(errors="replace")
    if found := _NOT_BUILT.match(text):
        yield {"Action": "output", "Package": found[1], "Output": text}
        yield {"Action": "fail", "Package": found[1]}
    elif text.startswith("{"):
        with suppress(ValueError):
            if "Action" in (event := json.loads(text)):
                yield event


def _class_names(style: str) -> Callable[[str], str]:
    """As gotestsum's flag has them, since the tests are known by those."""
    if style == "short":
        return posixpath.basename
    module = None
    if style == "relative":
        with suppress(OSError):
            module = re.search(r'^module\s+"?([^\s"]+)', Path("go.mod").read_text("utf-8"), re.M)
    return partial(_relative, module[1]) if module else str


def _relative(module: str, package: str) -> str:
    return "." if package == module else package.removeprefix(f"{module}/")


def _version(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_mtime_ns, file.stat().st_size) if file.is_file() else None


def _counts_errors(report: Path) -> bool:
    with report.open("rb") as stream:
        return bool(re.search(rb'<testsuites [^>]*errors="[1-9]', stream.read(4096)))


def _print(text: str) -> None:
    _write(text.encode(errors="replace"))


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
