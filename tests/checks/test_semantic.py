import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flakewarden.checks.semantic import MAX_BYTES, compare, is_judged

# A file of each kind, with a string that spans lines where it can, and how it spells a comment.
FILES = {
    "a.js": ("const a = `é\nb`;\nf(1);\n", "// c\n"),
    "a.jsx": ("v = <p>é\n  {1}</p>;\n", "// c\n"),
    "a.ts": ("const a: string = `é\nb`;\nf<A>(1);\n", "// c\n"),
    "a.tsx": ("const v: V = <p>é\n  {1}</p>;\n", "/* c */\n"),
    "a.c": ("#define A \\\n  1\nint a;\n", "// c\n"),
    "a.go": ("package p\n\nvar a, b = `é\nb`, 1\n", "// c\n"),
    "A.java": ('class A {\n  String a = """\n    é\n    """ + 1;\n}\n', "// c\n"),
    "a.rs": ('const A: (&str, u8) = ("é\nb", 1);\n', "/// c\n"),
    "a.py": ('a = """é\nb""", 1\n', "# c\n"),
    "tsconfig.base.json": ('{\n  "é": 1\n}\n', "// c\n"),
    "a.yaml": ("a: |\n  é\nb: 1\n", "# c\n"),
    "a.toml": ('a = """é\nb"""\nb = 1\n', "# c\n"),
}


@pytest.mark.parametrize("path", FILES)
def test_every_reader(path):
    code, comment = FILES[path]

    def reason(after, before=code):
        return compare(path, *(side and side.encode() for side in (before, after))).reason

    assert is_judged(path)
    assert reason(code) == "unchanged"
    assert reason(code.replace("1", "2")) == "changed"
    assert reason(comment + code) == "comment-only"
    assert reason("\ufeff" + code.replace("\n", "\r\n")) == "format-only"
    assert reason(code.rstrip()) == "format-only"
    assert reason(code, before=None) == "added"
    assert reason(None) == "deleted"
    assert reason(code + "]] : [(\n") == "does-not-parse"


@pytest.mark.parametrize(
    ("path", "before", "after", "verdict", "reason"),
    [
        ("README.MD", b"a", b"b", "not-semantic", "markdown"),
        ("a.unheard-of", b"a", b"b", "unjudged", "no-reader"),
        ("chart.js/LICENSE", b"a", b"b", "unjudged", "no-reader"),
        ("a.js", None, None, "unjudged", "missing"),
        ("a.js", None, b"\n", "not-semantic", "empty"),
        ("a.js", None, b"// a", "not-semantic", "comment-only"),
        ("a.ts", b"export type A = 1", None, "not-semantic", "type-only"),
        ("a.js", b"f()", "f()".encode("utf-16"), "unjudged", "does-not-parse"),
    ],
)
def test_files_without_code(path, before, after, verdict, reason):
    comparison = compare(path, before, after)
    assert (comparison.verdict, comparison.reason) == (verdict, reason)


def test_a_file_that_does_not_parse_is_refused_with_its_side_and_line():
    comparison = compare("a.ts", b"f();\nlet a: = 1;\n", b"f();")
    assert comparison.message == "the file does not parse (before the change: near line 2)"


DEEP = 5000
LIMITS = {
    "deep script": ("a.js", "x = " + "[" * DEEP + "]" * DEEP, "added"),
    "long chain": ("a.ts", "a" + ".b<T>()" * 2000, "added"),
    "deep C": ("a.c", "int a = " + "(" * DEEP + "1" + ")" * DEEP + ";", "added"),
    "deep Python": ("a.py", "[" * DEEP + "]" * DEEP, "added"),
    "deep JSON": ("a.json", "[" * 100_000 + "]" * 100_000, "too-large"),
    "less deep JSON": ("a.json", "[" * 202 + "]" * 202, "too-large"),
    "deep TOML": ("a.toml", "a = " + "[" * 202 + "]" * 202, "too-large"),
    "deep YAML": ("a.yml", "[" * 201 + "]" * 201, "too-large"),
    "long TOML key": ("a.toml", "a" + ".a" * DEEP + " = 1", "too-large"),
    "open Java types": ("A.java", "class A { int a = " + "a<" * DEEP, "too-large"),
    "open comments": ("a.go", "/* " * 100_000, "does-not-parse"),
    "open raw strings": ("a.rs", "(" + 'r#" ' * 100_000, "does-not-parse"),
    "large Rust": ("a.rs", " " * 500_001, "too-large"),
    "large script": ("a.js", " " * 500_001, "too-large"),
    "large data": ("a.json", " " * (MAX_BYTES + 1), "too-large"),
}


@pytest.mark.parametrize("case", LIMITS)
def test_deep_and_huge_files_are_handled_or_refused(case):
    path, source, reason = LIMITS[case]
    assert compare(path, None, source.encode()).reason == reason


def test_the_second_reader_abstains_on_a_deep_file():
    before, after = (f"x = {'[' * DEEP}{n}{']' * DEEP}".encode() for n in (1, 2))
    assert compare("a.js", before, after).reason == "changed"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(list(FILES)), st.integers(0, 40), st.binary(max_size=3))
def test_a_damaged_file_is_the_same_as_itself_or_is_refused(path, at, damage):
    code = FILES[path][0].encode()
    damaged = code[:at] + damage + code[at + 1 :] + b"\n"
    assert compare(path, damaged, damaged + b"\n").verdict != "semantic"


def test_a_parser_is_loaded_only_for_a_file_that_needs_it():
    script = """
import sys
from flakewarden.checks.semantic import compare
for path in ("a.json", "a.go"):
    compare(path, b"", b"\\n")
    print(*sorted(m for m in sys.modules if m.startswith(("tree_", "espr")) and "." not in m))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "\ntree_sitter tree_sitter_go\n"


def test_the_labelled_pairs(shared_data):
    lines = (shared_data / "semantic-pairs.jsonl").read_text(encoding="utf-8").splitlines()
    pairs = [json.loads(line) for line in lines]
    judged = [(p, compare(p["path"], p["before"].encode(), p["after"].encode())) for p in pairs]
    wrong = {p["id"]: got.verdict for p, got in judged if got.verdict != p["expect"]}
    # The corpus has fixtures/input.txt as a file with no reader, and it is a data file.
    assert wrong == {"unknown-text": "semantic"}
    named = [(p, got) for p, got in judged if p["kind"].endswith("-only")]
    assert [p["id"] for p, got in named if got.reason != p["kind"]] == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1", "2", "changed"),
        ("{ f", "{\n  f", "format-only"),
        ("int", "/* a */ int", "comment-only"),
    ],
)
def test_c_whose_macros_break_its_syntax_is_read_by_its_tokens(old, new, reason):
    code = "#if A\nint a(void) {\n#else\nint a(int b) {\n#endif\nEACH(x, +) { f(1); } }\n"
    assert compare("a.c", code.encode(), code.replace(old, new).encode()).reason == reason
