"""Python of every version has one reader. The older syntax is in test_semantic_languages.py."""

import pytest

from flakewarden.checks.semantic import compare


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        # Newer than some interpreters that run us.
        ("type A = int\nf(1)", "type A = int\nf(2)", "changed"),
        ("type A[T] = list[T]", "type A[T] = (\n  list[T]\n)", "format-only"),
        ("type A = int", "type A = str", "changed"),
        ("def f(a): a", "def f[T: int, *U, **P](a: T): a", "type-only"),
        ("def f[T](): 1", "def f[T = int, *U = *tuple[int]](): 1", "type-only"),
        ("@d\ndef f(): 1", "@d\ndef f[T](): 1", "changed"),
        ("class A: 1", "class A[T]: 1", "changed"),
        ("class A[T, U]: 1", "class A[T = U]: 1", "changed"),
        ("f'{a[\"b\"]}'", 'f"{a["b"]}"', "format-only"),
        ('f"{a["#"]}"', 'f"{a["# "]}"', "changed"),
        ('f"{a}"', 'f"{a # b\n}"', "comment-only"),
        ('f"{a}"', 't"{a}"', "changed"),
        ('t"a{b}"', "t'a' t'{ b }'", "format-only"),
        ("try: a\nexcept (A, B): b", "try: a\nexcept A, B: b", "format-only"),
        ("try: a\nexcept A as B: b", "try: a\nexcept A, B: b", "changed"),
        ("try: a\nexcept A: b", "try: a\nexcept* A: b", "changed"),
        ("import a, b", "lazy import a, b", "changed"),
        ("lazy from a import b, c", "lazy  from a import (c, b)", "format-only"),
        ("{*a for a in b}", "{**a for a in b}", "changed"),
        # What the grammar alone would refuse or misread.
        ("def f():\n  a.b\n  c", "def f():\n  (a.\nb)\n  c", "format-only"),
        ("class A:\n  @d\n  def f(): 1", "class A:\n  @d\n# a\n  def f(): 1", "comment-only"),
        ("type(a).b = 1", "(type(a)).b = 1", "format-only"),
        ("def f(a): a[:]", "def f(a: b[:, ::1]) -> c[:]:\n  a[:]", "type-only"),
        ("a ^ b & c ^ d", "(a ^ (b & c)) ^ d", "format-only"),
        ("a ^ b & c", "(a ^ b) & c", "changed"),
        ("[*a.b()]", "[*(a.b())]", "format-only"),
        ("(a := b if c else d)", "(a := (b if c else d))", "format-only"),
        ("(a := b if c else d)", "((a := b) if c else d)", "changed"),
        ("with a or b as c: 1", "with ((a or b) as c,): 1", "format-only"),
        ("await a ** b", "(await a) ** b", "format-only"),
        ('f"{a:=3}"', 'f"{(a:=3)}"', "changed"),
        ('f"{a:=^3}"', 'f"{a:>^3}"', "changed"),
        ("if a:\n  b\n    c", "if a:\n  b", "does-not-parse"),
        ("if a:\nb", "if a:\n  b", "does-not-parse"),
        # Spelling.
        ("a[b]", "a[b,]", "changed"),
        ("a[b, c], d[1:]", "(a[(b, c)], d[1::])", "format-only"),
        ("f(a for a in b)", "f((a for a in b))", "format-only"),
        ("f(0x10, 1e3, 1J)", "f(16, 1_000.0, 1.0j)", "format-only"),
        ("f(a=1, *b)", "f(*b, a=1)", "format-only"),
        ("a[*b]", "a[*b,]", "format-only"),
        ("match a:\n  case (b, 1) | 2: 1", "match a:\n  case [b, 1] | 2: 1", "format-only"),
        ("f(1)", "f(1.0)", "changed"),
        (r"f('\N{BULLET}\x41', rb'\n')", r"f('•A', b'\\n')", "format-only"),
        ('f"{a=}{{"', 'f"a={a!r}" "{"', "format-only"),
        ('f"{a=}"', 'f"{a = }"', "changed"),
        ("if a: b\nelif c: d", "if a: b\nelse:\n  if c: d\n  else: pass", "format-only"),
        ("class A():\n  a: B[c] | D", "class A:\n  a: (\n    B[c]\n    | D\n  )", "format-only"),
        ("match a, b:\n  case c, d: 1", "match (a, b):\n  case [c, d]: 1", "format-only"),
    ],
)
def test_python(before, after, expected):
    assert compare("a.py", before.encode(), after.encode()).reason == expected


def test_toml_newer_than_some_interpreters():
    assert compare("a.toml", b"a = {b = 1}", b"a = {\n  b = 1,\n}").reason == "format-only"
