import re
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import Decision, read_decisions
from flakewarden.checks.gate.leases import Lease, read_leases
from flakewarden.checks.gate.policy import Policy, read_policy
from flakewarden.checks.gate.policy.model import Table

MANUAL = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
SHIM = f'path = "a.py"\nsha256 = "{"a" * 64}"\n'


@pytest.mark.parametrize("data", [None, b"", b"# nothing yet\r\n"])
def test_no_policy_gives_the_defaults(data):
    assert read_policy(data) == Policy()


def test_a_file_saved_on_windows_reads_the_same():
    policy = read_policy(b'\xef\xbb\xbfmode = "observe"\r\n[suites.e2e]\r\nhermetic = false\r\n')
    assert (policy.mode, policy.suites["e2e"].hermetic) == ("observe", False)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("# lease_day\n\nlease_day = 3", 3, "unknown key 'lease_day'; the nearest is 'lease_days'"),
        ('Mode = "observe"', 1, "the nearest is 'mode'"),
        ("[suites.a]\nhermetic = true\n[suites.b]\nhermeti = true", 4, "nearest is 'hermetic'"),
        ("[suite.a]\nhermetic = true", 1, "the nearest is 'suites'"),
        ('branches = [\n"min_run",\n]\nreproduce.min_run = 9', 4, "the nearest is 'min_runs'"),
        (f"[[shims]]\n{SHIM}tests = []\n[[shims]]\n{SHIM}test = []", 8, "the nearest is 'tests'"),
        ('artifacts = [\n{path = "a", tests = []},\n{pth = "b"},\n]', 3, "the nearest is 'path'"),
        (f"\n[[shims]]\n{SHIM}", 2, "'tests' is missing"),
        ('[reproduce]\nmode = "observe"', 2, "'mode' belongs at the top level"),
        ('mode = "strict"', 1, "'enforce' or 'observe'"),
        ('second_person = "no"', 1, "true or false"),
        ("lease_days = true", 1, "a whole number"),
        ("lease_days = 0", 1, "greater than or equal to 1"),
        ('branches = "main"', 1, "a list in square brackets"),
        ("\r\nlease_days = 15\r\n", 2, "needs 'lease_days_incident'"),
        ('lease_days = 15\nlease_days_incident = "busy"', 1, "a link to the incident"),
        ('ticket_pattern = "("', 1, "'ticket_pattern' is not a regular expression"),
        ('ticket_pattern = ".*"', 1, "any reason would count"),
        ("mode = observe", 1, "text goes in quotes"),
        ("```toml\nmax_renewals = 1\n```", 1, "backticks"),
        ("max_renewals = 1\rlease_days = 2", 1, "lone carriage return"),
        ("mode =\r\n", 1, "text goes in quotes"),
        ("mode = “observe”", 1, "curly quotes"),
        ("max_renewals = 1\nmax_renewals = 2", 2, "given twice"),
        ('\n<<<<<<< HEAD\nmode = "observe"', 2, "merge-conflict marker"),
        ('\nbranches = ["a"\n', 2, "not TOML"),
        pytest.param("a = " + "[" * 5000, 1, "too deeply nested", id="nested"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(text, line, cause):
    with pytest.raises(BadInput) as refusal:
        read_policy(text.encode())
    assert str(refusal.value).startswith(f".github/flakewarden.toml, line {line}: ")
    assert cause in str(refusal.value)


def test_other_encodings_and_huge_files_are_refused():
    with pytest.raises(BadInput, match="save the file as UTF-8"):
        read_policy('mode = "observe"'.encode("utf-16"))
    with pytest.raises(BadInput, match="the limit is 100,000"):
        read_policy(b"#" * 100_001)


def test_a_longer_lease_takes_an_incident():
    text = b'lease_days = 30\nlease_days_incident = "https://status.example.com/7"'
    assert read_policy(text).lease_days == 30


def test_the_default_branch_and_matching_ones_are_judged():
    policy = Policy(branches=("release/*",))
    branches = ["trunk", "release/1.2", "Release/1.2", "main"]
    assert [b for b in branches if policy.judges(b, "trunk")] == ["trunk", "release/1.2"]


def keys_of(table, prefix=""):
    for name, field in table.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := [kind for kind in Table.__subclasses__() if kind in kinds]:
            yield from keys_of(inner[0], f"{name}.NAME." if str in kinds else f"{name}.")
        else:
            yield prefix + name, field


def documented(heading):
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = dict(re.findall(r"^\| `([\w.]+)` \| (.+?) \|", section, re.MULTILINE))
    return rows, re.search(r"```\w+\n(.*?)```", section, re.DOTALL)[1].encode()


def test_the_manual_lists_every_key_with_its_default():
    rows, example = documented("The policy")
    fields = dict(keys_of(Policy))
    assert rows.keys() == fields.keys()
    for key, field in fields.items():
        if field.is_required() or field.default is None:
            assert rows[key] == ("required" if field.is_required() else "none"), key
        else:
            value = tomllib.loads("value = " + rows[key].strip("`").replace("\\|", "|"))["value"]
            assert (tuple(value) if isinstance(value, list) else value) == field.default, key
    assert read_policy(example) != Policy()


@pytest.mark.parametrize(
    ("heading", "row", "read"),
    [("The lease file", Lease, read_leases), ("The decision file", Decision, read_decisions)],
)
def test_the_manual_lists_every_key_of_a_row(heading, row, read):
    rows, example = documented(heading)
    assert rows.keys() == row.__dataclass_fields__.keys()
    assert read(example)
