import pytest

from flakewarden.checks.semantic import compare

WRAPPERS = {
    "c": "%s\n",
    "c body": "void f(void) { %s }\n",
    "go": "package p\n%s\n",
    "go body": "package p\nfunc f() {\n%s\n}\n",
    "java body": "class A { void f() { %s } }",
}
SAME = "format-only"
CASES = [
    ("c body", "x = (1000) + 0x10;", "x = 1'000 + 16;;", SAME),
    ("c body", "if (a) b(); else c();", "if (a) { b(); } else { c(); }", SAME),
    ("c body", 'puts("ab\\n");', 'puts("a" "b\\012");', SAME),
    ("c body", "p = up(q, struct a, b);", "p = up(q,struct a,b);", SAME),
    ("c body", "p = up(q, struct a, b);", "p = up(q, struct c, b);", "changed"),
    ("c body", "x = 1;", "x = 1L;", "changed"),
    ("c body", "x = 10;", "x = 010;", "changed"),
    ("c body", "for (;a;);", "for (;;a);", "changed"),
    ("c body", 'puts("/* a */");', 'puts("/* b */");', "changed"),
    ("c", "#define A(x) ((x)+1)", "#  define A(x) \\\n  ( (x) + 1 )", SAME),
    ("c", "#define A 1 + 2", "#define A 1 /* b */ + 2 // c", "comment-only"),
    ("c", "#define A(x) x", "#define A (x) x", "changed"),
    ("c", "#define A a++ + b", "#define A a + ++b", "changed"),
    ("c", "// a\nint b;", "// a \\\nint b;", "changed"),
    ("c", "int a;", '#ifdef __cplusplus\nextern "C" {\n#endif\nint a;', SAME),
    ("go body", 'x := (1000) + len("a\\n")', "x := 1_000 + len(`a\n`);", SAME),
    ("go body", "for ; a; {}", "for a {}", SAME),
    ("go body", "x := []int{1}", "x := []int{\n1,\n}", SAME),
    ("go body", "x := 1", "x := 1.0", "changed"),
    ("go body", "x := a[1:]", "x := a[:1]", "changed"),
    ("go body", "x := 1", "x = 1", "changed"),
    ("go", 'import "b"\nimport "a"', 'import (\n"a"\n"b"\n)', SAME),
    ("go", "func f() (int)", "func f() int", SAME),
    ("go", "//go:embed a\nvar a string", "//go:embed b\nvar a string", "changed"),
    ("go", "//go:generate a\nvar a int", "// go:noinline\nvar a int", "comment-only"),
    ("go", '// #define A 1\nimport "C"', '// #define A 2\nimport "C"', "changed"),
    ("go", '// a\n\nimport "C"', '// b\n\nimport "C"', "comment-only"),
    ("java body", "x = (1000L) + 'a';", "x = 1_000l + '\\u0061';", SAME),
    ("java body", "if (a) b(); else c();", "if (a) { b(); } else { c(); };", SAME),
    ("java body", "g = x -> x;", "g = (x) -> { return x; };", SAME),
    ("java body", 's = "a\\n";', 's = """\n    a\n    """;', SAME),
    ("java body", 's = """\n  a\n  """;', 's = """\n   a\n  """;', "changed"),
    ("java body", "for (;a;);", "for (;;a);", "changed"),
    ("java body", "long a = 1;", "int a = 1;", "changed"),
    ("java", "public final class A {}", "final public class A {}", SAME),
    ("java", "import a.*; import b.*;", "import b.*; import a.*;", SAME),
    ("java", "class A {}", "import a.B; class A {}", "type-only"),
    ("java", "import a.B; class A { B b; }", "import c.B; class A { B b; }", "changed"),
    ("java", "class A {}", "@B class A {}", "changed"),
    ("py", "x = (u'a' 'b', 1000)", 'x = f"ab", 1_000', SAME),
    ("py", "from a import b, c", "from a import (c, b)\npass", SAME),
    ("py", "def f():\n  'a'", "def f():\n  'b'", "comment-only"),
    ("py", "def f(a):\n  b = a", "def f(a: A) -> B:\n  b: B = a", "type-only"),
    ("py", "def f(a): ...", "from m import A\ndef f(a: 'A'): ...", "type-only"),
    ("py", "f()", "from typing import TYPE_CHECKING\nif TYPE_CHECKING: import a\nf()", "type-only"),
    ("py", "@d\ndef f(a): ...", "@d\ndef f(a: A): ...", "changed"),
    ("py", "class A:\n  a: int", "class A:\n  a: str", "changed"),
    ("py", "f()", "import fixtures\nf()", "changed"),
    ("py", "x = 1", "x = True", "changed"),
    ("json", '{"a": 1, "b": "\\u0041"}', '{"b":"A","a":1.0}', SAME),
    ("json", "[1]", "[true]", "changed"),
    ("json", "[12345678901234567890]", "[12345678901234567891]", "changed"),
    ("jsonc", '{"a": "//"}', '{"a": "//", /* b */}', "comment-only"),
    ("yml", "a: {b: 1}\nc: {b: 1, d: ~}", "a: &x\n  b: 0x1\nc: {<<: *x, d: null}", SAME),
    ("yml", "a: 1", "a: '1'", "changed"),
    ("yml", "a: !x 1", "a: !y 1", "changed"),
    ("toml", "[a]\nb = 1000", "a.b = 1_000", SAME),
    ("toml", "a = 1", "a = 1.0", "changed"),
]


@pytest.mark.parametrize(("language", "before", "after", "reason"), CASES)
def test_each_rule(language, before, after, reason):
    sides = [(WRAPPERS.get(language, "%s") % side).encode() for side in (before, after)]
    path = f"a.{language.split()[0]}"
    assert compare(path, *sides).reason == reason
    assert compare(path, *reversed(sides)).reason == reason


def test_an_error_in_c_keeps_its_line_after_comments_and_continued_lines():
    source = b"/* a\n b */\n#define A \\\n 1\nint a = ;\n"
    assert compare("a.c", b"", source).detail == "after the change: near line 5"
