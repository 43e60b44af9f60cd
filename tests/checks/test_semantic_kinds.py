"""The general reader: in each kind of file a real change counts, and no comment or layout."""

# ruff: noqa: E501 (a row a line)

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.reproduce.request import changed_causes
from flakewarden.checks.semantic import MAX_BYTES, budget, compare, languages


def reason(path, *sides):
    return compare(path, *(one.encode() if isinstance(one, str) else one for one in sides)).reason


# Code with a 1 in it, the same laid out otherwise, and a comment.
KINDS = {
    "a.rb": ("def f(a)\n  g(a, 1).h\nend\n", "def f(a); g(\n a,\n 1,\n)\n .h end", "# c"),
    "Gemfile": ("gem 'a', '1'\n", "gem 'a',\n    '1'", "=begin\nc\n=end"),
    "A.KT": ("@Test fun f() { g(1); h() }\n", "@Test\nfun f() {\n g(\n 1,\n )\n h()\n}", "/** c */"),
    "build.gradle": ("test { retries 1 }\n", "test {\n  retries 1\n}", "// c"),
    "a.swift": ("if a { f(1) } else { g() }\n", "if a {\n f(1)\n}\nelse {\n g()\n}", "/// c"),
    "a.cs": ("class A { int F() => 1; }\n", "class A\n{\n  int F() =>\n    1;\n}", "#region c"),
    "a.cpp": ("#define A f(1)\nint f(){return A;}\n", "# define A \\\n f( 1 )\nint\nf() {\n return A;\n}", "/* c */"),
    "a.h": ("template<class T> class A { int a = 1; };\n", "template <class T>\nclass A {\n int a = 1;\n};", "// c"),
    "a.php": ("<?php function f() { return [1]; }\n", "<?php\nfunction f()\n{\n return [\n 1,\n ];\n}", "/** c */"),
    "a.vue": ('<template><p :a="b">x</p></template><script>f(1)</script>\n', '<template>\n <p\n :a="b">\n x\n </p>\n</template>\n<script>\nf( 1 )\n</script>', "<!-- c -->"),
    "a.scss": ("a .b{top:1px}\n", "a .b {\n  top: 1px\n}", "// c"),
    "a.sql": ("select a from t order by 1;\n", "SELECT a\n  FROM t\n ORDER BY 1;", "-- c"),
    "a.sh": ("if a; then b 1|c; fi\n", "if a\nthen\n  b \\\n   1 |\n  c\n\nfi", "# c"),
    "bin/check": ("#!/usr/bin/env bash\nf() { a 1; }\n", "#!/usr/bin/env bash\nf()\n{\n a 1\n}", "# c"),
    "bin/tool": ("#!/usr/bin/python3\nf(1)\n", "#!/usr/bin/python3\nf(\n 1,\n)", "# c"),
    "Dockerfile": ('FROM a:1\nRUN b && c\nCMD ["d","e"]\n', 'from a:1\n\nRUN b \\\n  && c\nCMD [ "d", "e" ]', "# it's"),
    "Makefile": ("A=1\nb:c\n\td e\n", "A = 1\n\nb: c\n\td \\\n\t  e", "# c"),
    "tox.ini": ("[a]\nb=1\nc =\n  d\n", "[a]\n  b = 1\n\n  c:\n      d", "; c"),
    "a.properties": ("a=b 1\n", "  a : b \\\n   1", "! c"),
    ".env.test": ("A=1\n", "\n  A=1  ", "# c"),
    "pom.xml": ('<a b="c"><d>1</d></a>\n', '<a\n  b="c">\n  <d>\n    1\n  </d>\n</a>', "<!-- c -->"),
    "go.mod": ("require (\n\ta v1\n)\n", "require (\n\n  a   v1\n)", "// c"),
    "go.sum": ("a v1 h:b=\n", "a  v1 h:b=\n\n", "# c"),
    "requirements-dev.txt": ("a==1 --hash=b\n", "a == 1 \\\n  --hash=b", "# c"),
    "yarn.lock": ('a@^2:\n  version "1"\n', '\na@^2:\n    version "1"', "# c"),
    "Cargo.lock": ('[[package]]\nversion = "1"\n', "[[package]]\nversion='1'", "# c"),
    "CMakeLists.txt": ("set(A 1)\n", "set(\n  A\n  1\n)", "# c"),
    "a.hs": ("f = do\n  g 1\n  h\n", "f  = do\n    g 1\n\n    h", "-- c"),
    "main.tf": ("a { b = 1 }\n", "a {\n  b   = 1\n}", "# c"),
    "BUILD": ("f(a = 1)\n", "f(\n  a = 1,\n)", "# c"),
    "a.lua": ("f(1) g()\n", "f( 1 )\ng()", "-- c"),
}  # fmt: skip


@pytest.mark.parametrize("path", KINDS)
def test_each_kind(path):
    code, laid_out, comment = KINDS[path]
    assert reason(path, code, code.replace("1", "2")) == "changed"
    assert reason(path, code, laid_out) == "format-only"
    assert reason(path, code, f"{code}{comment}\n") == "comment-only"
    mark = "" if code.startswith("#!") else "\ufeff"
    assert reason(path, code, mark + code.replace("\n", "\r\n")) == "format-only"
    assert reason(path, None, code) == "added"


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        # What Pygments calls a comment.
        ("a.cpp", "#include <a>", "#include <b>"),
        ("a.cpp", '#define A "a b"', '#define A "a  b"'),
        ("a.cs", "#if A\nf();\n#endif", "#if B\nf();\n#endif"),
        ("a.sh", "#!/bin/sh\na", "#!/bin/sh -e\na"),
        ("bin/a", "#!/usr/bin/python3\nf()", "#!/usr/bin/python3 -u\nf()"),
        ("a.rb", "# frozen_string_literal: true\nf", "# frozen_string_literal: false\nf"),
        ("a.sql", "select /*+ INDEX(a) */ 1", "select /*+ INDEX(b) */ 1"),
        ("a.php", "<?php /** a */ f();", "<?php /** a\n * @runInSeparateProcess */ f();"),
        ("a.php", "<?php #[A]\nf();", "<?php #[B]\nf();"),
        ("a.hs", "{-# LANGUAGE A #-}\nf = 1", "{-# LANGUAGE B #-}\nf = 1"),
        ("Dockerfile", "# syntax=a:1\nFROM b", "# syntax=a:2\nFROM b"),
        ("pom.xml", "<a><![CDATA[b]]></a>", "<a><![CDATA[c]]></a>"),
        # What only looks like one.
        ("a.sh", "a=#b", "a=#c"),
        ("a.sh", "echo $a#b ${#c}", "echo $a#b ${#d}"),
        ("a.sh", 'cat <<"E"\nEast\n# a\nE\n', 'cat <<"E"\nEast\n# b\nE\n'),
        ("a.rb", 'f "#{a} # b"', 'f "#{a} # c"'),
        ("a.ini", "color = #fff", "color = #000"),
        ("tox.ini", "deps = a ; python_version<'3'", "deps = a ; python_version<'4'"),
        ("a.properties", "a = b # c", "a = b # d"),
        ("requirements.txt", "./a#egg=b", "./a#egg=c"),
        # Layout that has a meaning.
        ("a.sh", "a\nb", "a b"),
        ("a.sh", "a=b c", "a= b c"),
        ("a.sh", "rm $a/b", "rm $a /b"),
        ("a.sh", "a $(b)c", "a $(b) c"),
        ("a.sh", "a 2>b", "a 2 >b"),
        ("a.sh", 'a "b $c"', 'a "b  $c"'),
        ("a.sh", "a $b", 'a "$b"'),
        ("a.sh", "cat <<E\na\nE\n", "cat <<E\n a\nE\n"),
        ("Dockerfile", "ENV A=b\nUSER c", "ENV A=b \\\nUSER c"),
        ("Makefile", "a:\n\tb=c", "a:\nb=c"),
        ("a.ini", "[a]\nb = c\nd = e", "[a]\nb = c\n  d = e"),
        ("a.rb", "return\nf", "return f"),
        ("a.rb", "f <<~E\n  a\nE\n", "f <<~E\n  a b\nE\n"),
        ("a.kt", "val a = b\n-c", "val a = b -c"),
        ("a.cpp", "#define F(a) b", "#define F (a) b"),
        ("a.cpp", "#define A b\nc", "#define A b c"),
        ("a.css", "a .b {}", "a.b {}"),
        ("a.hs", "f = do\n  a\n  b", "f = do\n  a\n    b"),
        ("a.sql", "select 'a b'", "select 'A b'"),
        ("a.csv", "a,b\n", "a, b\n"),
        ("a.csv", "a,b\n", "a,b\r\n"),
        # What a lexer calls an error, and other encodings.
        ("a.sql", "select a ¬ b", "select a § b"),
        ("a.cs", 'f("é");'.encode("latin-1"), 'f("è");'.encode("latin-1")),
        ("a.sql", "select 1".encode("utf-16"), "select 2".encode("utf-16")),
    ],
)
def test_what_counts_though_it_may_not_look_it(path, before, after):
    assert reason(path, before, after) == "changed"


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("guide.rst", "a", "markdown"),
        ("docs/shot.png", "\0", "markdown"),
        ("docs/chart.svg", "a", "markdown"),
        ("docs/conf.py", "a", "added"),
        ("tests/shot.png", "\0", "added"),
        ("testdata/case.out", "a", "added"),
        ("a.m", "a", "no-reader"),  # Objective-C or MATLAB
        ("run.log", "a", "no-reader"),
        ("a.unheard-of", "a", "no-reader"),
        ("bin/a", "#!/usr/bin/unheard-of\na", "no-reader"),
        ("tests/expected.txt", "a", "added"),
        ("docs/guide.txt", "a", "markdown"),
        ("CHANGES.txt", "a", "markdown"),
        ("a.csv", "", "empty"),
        ("a.csv", "a" * (MAX_BYTES + 1), "added"),
        ("a.rb", " " * 500_001, "too-large"),
    ],
    ids=lambda value: value[:20],
)
def test_which_files_are_read(path, content, expected):
    assert reason(path, None, content) == expected


def test_a_comment_may_follow_the_start_of_a_here_document():
    assert reason("a.sh", "cat <<E\na\nE", "cat <<E # b\na\nE") == "comment-only"


def test_a_lock_file_is_read_at_any_size():
    small = '{"a": "1"}'
    assert reason("package-lock.json", small, small + " " * MAX_BYTES) == "format-only"
    assert reason("package-lock.json", small, '{"a": "2"}' + " " * MAX_BYTES) == "changed"


def test_a_file_in_lfs_is_its_bytes():
    def pointer(content):
        digest = sha256(content).hexdigest()
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 1\n"

    assert reason("a.json", pointer(b"1"), pointer(b"2")) == "changed"
    assert reason("a.json", "1", pointer(b"1")) == "format-only"


def test_a_plugin_of_pygments_changes_no_verdict(tmp_path, monkeypatch):
    (record := tmp_path / "odd-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: odd\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[pygments.lexers]\nodd = odd_lexer:Odd\n")
    (tmp_path / "odd_lexer.py").write_text(
        "from pygments.lexers import TextLexer\n"
        "class Odd(TextLexer):\n    aliases, filenames = ['odd'], ['*.odd', '*.rb']\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    languages._file_names.cache_clear()
    assert (reason("a.odd", "a", "b"), reason("a.rb", "a", "a # b")) == (
        "no-reader",
        "comment-only",
    )


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_lexer_that_would_never_end_is_stopped(monkeypatch, in_a_thread):
    def judged(content):
        if not in_a_thread:
            return reason("a.sh", None, content)
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(reason, "a.sh", None, content).result()

    assert judged("a") == "added"
    monkeypatch.setattr(budget, "SECONDS", 0.05)
    monkeypatch.setattr(budget, "SECONDS_A_CHARACTER", 0)
    assert judged("cat <<E\n" * 60_000) == "too-large"


def test_with_no_cause_the_door_takes_code_and_data_but_not_what_is_about_the_project(project):
    taken = ["a.rb", "requirements.txt", "tests/prices.csv"]
    left = [".gitignore", ".github/CODEOWNERS", "LICENSE", "NEWS.rst", "docs/a.svg", "a.unheard-of"]
    parent, fix = project.commit(), project.commit(dict.fromkeys(taken + left, "a"))
    assert changed_causes(Checkout(project.root), parent, fix) == tuple(taken)
