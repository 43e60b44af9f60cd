import pytest

from flakewarden.checks.semantic import compare


def reason(path, before, after):
    return compare(path, before.encode(), after.encode()).reason


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("use std::HashSet;", "use std::BTreeSet;", "changed"),
        ("fn f(a:u8)->u8{a+1}", "fn f(\n    a: u8,\n) -> u8 {\n    a + 1\n}", "format-only"),
        ("let a b;", "let ab;", "changed"),
        ("f(a, b)", "f(a b)", "changed"),
        ("match a { A => f(), B => 1 }", "match a { A => { f() } B => { 1 }, }", "format-only"),
        ("match a { A => return 1, }", "match a { A => { return 1; } }", "format-only"),
        ("f(|a| a + 1, 2)", "f(|a| { a + 1 }, 2)", "format-only"),
        ("f(|| { a(); b() }); c()", "f(|| a()); { b() } c()", "changed"),
        ("{ lock(); } f()", "lock(); f()", "changed"),
        # Comments of every kind.
        ("/// a\nfn f() {}", "/// b\nfn f() {}", "comment-only"),
        ("//! a\nfn f() {}", "/*! b */ fn f() {}", "comment-only"),
        ("/** a */ fn f() {}", "/**/ fn f() {} //// b", "comment-only"),
        ("/* a /* b */ c */ f()", "/* a /* b */ d */ f()", "comment-only"),
        ("let a/**/b;", "let a b;", "comment-only"),
        # Attributes and macro parameters, which Pygments calls comments.
        ("#[test] fn f() {}", "#[test] #[serial] fn f() {}", "changed"),
        ("#[cfg(any(a,b))]", "#[cfg(any(\n  a,\n  b,\n))]", "format-only"),
        ("#[cfg(a // it's 1\"\n)] f(1)", "#[cfg(a // 2\n)] f(1)", "comment-only"),
        ('#[a(r#"\\"#)] f() // a', '#[a(r#"\\"#)] f() // b', "comment-only"),
        ("m!{ ($a:expr) => {$a} }", "m!{ ($a:expr) => {$b} }", "changed"),
        # Strings keep their spaces, and may hold what looks like a comment.
        ('f("a b")', 'f("a  b")', "changed"),
        ('f("// a")', 'f("// b")', "changed"),
        ('f(r#"a " // b"#)', 'f(r#"a " // c"#)', "changed"),
        ('f(cr"\\", 1) // a', 'f(cr"\\", 1) // b', "comment-only"),
        ('S { a: r"\\" } // a', 'S { a: r"\\" } // b', "comment-only"),
        ('f("a \\\n  b")', 'f("a \\\n      b")', "format-only"),
        ('f("a \\\\\n  b")', 'f("a \\\\\n      b")', "changed"),
        ('f(r"a \\\n  b")', 'f(r"a \\\n      b")', "changed"),
        # Lifetimes and characters.
        ("fn f<'a>(a: &'a str) {} // 'a", "fn f<'a>(a: &'a str) {} // 'b", "comment-only"),
        ("fn f<'a>(a: &'a str) {}", "fn f<'a>(a: &'static str) {}", "changed"),
        ("S { a: '\"' } // a", "S { a: '\"' } // b", "comment-only"),
        ("S { a: ' ' , b: b'(' }", "S { a: ' ', b: b'(' }", "format-only"),
        ("S { a: ' ' }", "S { a: '\t' }", "changed"),
        # What the lexer calls an error is code.
        ("let é = 1;", "let è = 1;", "changed"),
        ("m!(a ` b)", "m!(a`b)", "format-only"),
        ("m!(a ` b)", "m!(a \\ b)", "changed"),
        ("f()", 'f(")', "does-not-parse"),
        ("f()", "f(]", "does-not-parse"),
    ],
)
def test_rust(before, after, expected):
    assert reason("a.rs", before, after) == expected


def test_brackets_that_do_not_pair_are_refused_with_their_line():
    comparison = compare("a.rs", b"f()", b'/* a\n*/ f("\n",\n  ]')
    assert comparison.message == "the file does not parse (after the change: near line 4)"
