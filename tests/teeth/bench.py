"""Examines a fix in milliseconds: the instrumented code is real, and runs in this process."""

import re
import sys
import textwrap
import traceback
from types import ModuleType

import pytest

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.teeth.change import Change, Version
from flakewarden.checks.teeth.examination import examine, repeats_for
from flakewarden.checks.teeth.outline import is_support
from flakewarden.checks.teeth.probes import read_probe, write_forced
from flakewarden.checks.teeth.sites import ERROR, FORCED, RAN

FILE = "test_a.py"
RUNS = 10


class Bench:
    """A framework that runs `test_first`, if there is one, and then `test_a`.

    Each file sees RUN, the number of this run on its side, which stands for chance.
    """

    def __init__(self, folder, parent, fix):
        self.folder = folder
        self.old = {path: textwrap.dedent(text).encode() for path, text in parent.items()}
        self.new = self.old | {path: textwrap.dedent(text).encode() for path, text in fix.items()}
        self.probes = 0

    def examine(self, with_text=True):
        failures = [self.run(self.old, number)[1] for number in range(RUNS)]
        failures = [
            Failure(test=f"{FILE}::test_a", text=text * with_text) for text in failures if text
        ]
        assert failures, "the parent never fails"
        fixed = [self.run(self.new, number) for number in range(RUNS)]
        assert fixed == [("passed", "")] * RUNS
        self.change = Change(_version(self.old), _version(self.new), failures)
        first = {f"{FILE}::test_first": "passed"} if b"def test_first" in self.old[FILE] else {}
        return examine(self.change, self, repeats_for(len(failures), RUNS), first)

    def fix(self, forced, error):
        return self.probe(self.change.fix, self.new, forced, error)

    def fails_unprovoked(self):
        return self.probe(self.change.fix, self.new, {}, "", tests=["test_a"]).outcome == "failed"

    def parent(self, provoked=False):
        tests = ["test_first"] * provoked + ["test_a"]
        return self.probe(self.change.parent, self.old, {}, "", tests=tests)

    def probe(self, outline, files, forced, error, **options):
        for name, text in (
            (FORCED, write_forced(forced, outline.sites)),
            (ERROR, error),
            (RAN, ""),
        ):
            (self.folder / name).write_text(text)
        files = files | outline.instrumented(str(self.folder))
        outcome, _ = self.run(files, self.probes, **options)
        self.probes += 1
        return read_probe(outcome, (self.folder / RAN).read_text(), outline.sites)

    def run(self, files, number, tests=("test_first", "test_a")):
        with pytest.MonkeyPatch.context() as patch:
            for path in sorted(files, key=lambda path: path == FILE):
                module = ModuleType(path.removesuffix(".py"))
                module.RUN = number
                patch.setitem(sys.modules, module.__name__, module)
                exec(compile(files[path], f"/work/{path}", "exec"), vars(module))
            return [_call(getattr(module, name)) for name in tests if hasattr(module, name)][-1]


def _call(test):
    try:
        test()
    except pytest.skip.Exception:
        return "skipped", ""
    except (Exception, pytest.fail.Exception):
        return "failed", traceback.format_exc()
    return "passed", ""


def _version(files):
    support = [path for path in files if is_support(path)]

    def mentioning(words):
        return [path for path in support if words & set(re.findall(r"\w+", files[path].decode()))]

    return Version(f"{FILE}::test_a", [FILE], [], support, files.get, mentioning)
