"""The code that a team works on. What its tests do follows from what its files hold.

Each test has a module of its own, by which the play knows it under any name. The module has a
switch for each fault. Edits are far enough apart for git to merge them.
"""

import re

from tests.stories.driver import failure

# An echo is a second cause that fails just as the race does. A runner sees a stall only under load.
FLAKES = ("race", "echo", "stall")
FAULTS = (*FLAKES, "bug")  # a bug fails every time
TESTS = {"tests/test_cart.py": ["total", "empty"], "tests/test_orders.py": ["ship", "refund"]}

_TEST = "\n\ndef {name}():\n    assert shop.{module}.run() == {expected}\n"
_DEFINED = re.compile(r"\n\ndef (test_([a-z]+)\w*)\(\):\n.*\n")
_ERRORS = {"stall": ("no answer", "TimeoutError"), "outage": ("no database", "ConnectionError")}
# What is expected, what a race leaves, and what a bug leaves.
_NUMBERS = "42", ("41", "40"), "84"
_WORDS = "'done'", ("'pending'", "'running'"), "None"


def first_files(flaky):
    files = dict.fromkeys(TESTS, "import shop\n\nLIMIT = 0\n")
    for path, modules in TESTS.items():
        for module in modules:
            files |= Shop(files).with_test(path, module, flaky.get(module))
    return files


def cause_of(module):
    return f"shop/{module}.py"


def module_of(test):
    return re.search(r"::test_([a-z]+)", test)[1]


def error_of(fault):
    return _ERRORS[fault][1] if fault in _ERRORS else "AssertionError"


def failure_of(test, fault, seldom=False, **more):
    """What the test says. A race `seldom` leaves another value, which no runner ever sees."""
    if fault in _ERRORS:
        return failure(test, *_ERRORS[fault], **more)
    expected, raced, broken = _values(module_of(test))
    observed = broken if fault == "bug" else raced[seldom]
    return failure(test, f"assert {observed} == {expected}", **more)


def _values(module):
    return _WORDS if module in TESTS["tests/test_orders.py"] else _NUMBERS


class Shop:
    """The files of one commit. Its verbs give the edits for the next."""

    def __init__(self, files):
        self.files = files
        self.tests = {
            found[2]: f"{path}::{found[1]}"
            for path in TESTS
            for found in _DEFINED.finditer(files[path])
        }

    @classmethod
    def at(cls, repo, commit):
        return cls.in_tree(repo.store, repo.store.commits[repo.sha(commit)].tree)

    @classmethod
    def in_tree(cls, store, tree):
        files = store.tree_files(tree).items()
        return cls({path: store.blobs[entry.id].decode() for path, entry in files})

    def faults(self, module):
        text = self.files[cause_of(module)] if module in self.tests else ""
        return [fault for fault in FAULTS if f"{fault.upper()} = True" in text]

    def has_bug(self, module):
        """Whether its code has, even if its test has gone."""
        return "BUG = True" in self.files.get(cause_of(module), "")

    def flakes(self, module):
        return [fault for fault in self.faults(module) if fault in FLAKES]

    def file_of(self, module):
        return self.tests[module].partition("::")[0]

    def switched(self, module, on, *faults):
        text = self.files[cause_of(module)]
        for fault in faults:
            text = re.sub(f"{fault.upper()} = .*", f"{fault.upper()} = {on}", text)
        return {cause_of(module): text}

    def edited(self, path, number):
        """A change of code that bears on no fault."""
        return {path: re.sub("LIMIT = .*", f"LIMIT = {number}", self.files[path])}

    def with_test(self, path, module, flake):
        test = _TEST.format(name=f"test_{module}", module=module, expected=_values(module)[0])
        switches = [f"{fault.upper()} = {fault == flake}" for fault in FAULTS]
        run = "\ndef run():\n    return work(LIMIT, RACE, ECHO, STALL, BUG)\n"
        code = "\n\n".join(["LIMIT = 0", *switches, run])
        return {path: self.files[path] + test, cause_of(module): code}

    def without_test(self, module):
        path = self.file_of(module)
        return {path: _DEFINED.sub(lambda it: "" if it[2] == module else it[0], self.files[path])}

    def renamed(self, module, number):
        """The edits, and the test's new name."""
        path, _, old = self.tests[module].partition("::")
        new = f"test_{module}_{number}"
        return {path: self.files[path].replace(f"def {old}(", f"def {new}(")}, f"{path}::{new}"
