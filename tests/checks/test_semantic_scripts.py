import pytest

from flakewarden.checks.semantic import compare, script

JS_SPELLING = [
    ("f('a', 1e3, 0xffn);", 'f("\\x61", 1_000, 255n)'),
    ("s = '\\ud83d\\ude00'", "s = `😀`"),
    ("s = `a${b}\\x41`", "s = `a${ b }A`"),
    ("x = (a * b) + ((c))", "x = a * b + c"),
    ("x = a && (b && c)", "x = a && b && c"),
    ("x = { a: a, 'b': 1, ['c']: 2, 1: 3, }", "x = { a, b: 1, c: 2, '1': 3 }"),
    ("const { a: a = 1 } = x", "const { a = 1 } = x"),
    ("a['b']", "a.b"),
    ("x = [1, 2,]", "x = [1, 2]"),
    ("x = new A", "x = new A()"),
    ("f = x => x", "f = (x) => { return x; }"),
    ("f = () => { a: 1 }", "f = () => { a: 1; }"),
    ("if (a) b(); else c();", "if (a) { b() } else { c() };"),
    ("for (;;) a(); while (b);", "for (;;) { a() } while (b) {}"),
    ("r = /a/ig", "r = /a/gi"),
    ("'why'; f()", "f()"),
    ("import { b, a } from 'm'; export { d, c }", "import { a, b } from 'm'; export { c, d }"),
    ("it.each`\na|b\n${1}|${2}`(f)", "it.each`\n  a    | b\n  ${1} | ${2}`(f)"),
    ("v = <p>a <b></b></p>", "v = <p>\n  a{' '}\n  <b />\n</p>"),
    ("v = <A b c='&gt;' d={'e'} />", 'v = <A b={true} c=">" d="e" />'),
    # What the grammar rejects
    ("v = <a href='?a=1&b=2'>R&D {a & b}</a>", 'v = <a href="?a=1&amp;b=2">R&amp;D {a&b}</a>'),
    ("export { a as null }", "export {a as null};"),
    ("export * from 'a' with { type: 'json' }", 'export * from "a" with {type: "json"};'),
    ("let a = b\nin_loop = 1", "let a = b; in_loop = 1;"),
]
JS_CHANGES = [
    ("a + b", "a - b"),
    ("x = a - (b - c)", "x = a - b - c"),
    ("x = 1", "x = 1n"),
    ("x = [1,]", "x = [1,,]"),
    ("x = (a?.b).c", "x = a?.b.c"),
    ("x = a[b]", "x = a.b"),
    ("for (;a;);", "for (;;a);"),
    ("f = () => { a: 1 }", "f = () => ({ a: 1 })"),
    ("'use strict'; f()", "('use strict'); f()"),
    ("tag`\\x41`", "tag`A`"),
    ("s = `a b`", "s = `a  b`"),
    ("s = 'a // b'", "s = 'a // c'"),
    ("function f() { return a }", "function f() { return /*\n*/ a }"),
    ("import 'a'; import 'b'", "import 'b'; import 'a'"),
    ("f()", "import a from 'a'; f()"),
    ("import { a as b } from 'm'", "import { b as a } from 'm'"),
    ("v = <p>a b</p>", "v = <p>a  b</p>"),
    ("v = <p>R&D {a & b}</p>", "v = <p>R&D {a | b}</p>"),
    ("v = <p>R&D</p>", "v = <p>R|D</p>"),
]
# Each is compared with its plain spelling.
TYPES = [
    ("let a!: T, b: U = 1", "let a, b = 1"),
    ("function f<T>(this: X, a?: T, b = this): a is U {}", "function f(a, b = this) {}"),
    ("function f(): void; function f() {}", "function f() {}"),
    ("export interface A {}; type B = 1; declare const c: 1; f()", "f()"),
    ("namespace N { export type A = 1 }; export {}; f()", "f()"),
    ("x = (a as B).c satisfies D", "x = a.c"),
    ("x = f(a) as A.B.C<D>", "x = f(a)"),
    ("f = () => <A>{ a: 1 }", "f = () => ({ a: 1 })"),
    ("await f<T>(x); !g<T>(x)", "await f(x); !g(x)"),
    ("x = a && b!.c + -d!", "x = a && b.c + -d"),
    ("x = a?.b!.c", "x = a?.b.c"),
    ("sql<{ a: () => 1 }>`x`; sql<Row>`y`", "sql`x`; sql`y`"),
    ("abstract class A<T> extends B<T> implements C { abstract m(): 1 }", "class A extends B {}"),
    ("class A implements B { declare a: 1; [k: string]: 1 }", "class A {}"),
    ("class A { private readonly a?: 1; override m?() {} }", "class A { a; m() {} }"),
    ("class A { constructor(private a) {} }", "class A { constructor(readonly a) {} }"),
    ("const enum E { A }", "enum E { A }"),
    ("import { a, type B } from 'm'; a()", "import { a } from 'm'; a()"),
    ("import type { A } from 'm'; let a: A", "import { A } from 'm'; let a: A"),
    ("import A, * as b from 'm'; import c = require('c'); f()", "f()"),
    ("export type { A } from 'm'; export { type B, c } from 'm'", "export { c } from 'm'"),
    ("interface A {}; export { A }; f()", "f()"),
    # What the grammar rejects
    ("interface A<in out T> {}; f()", "f()"),
    ("f<typeof import('a')>(); import('b')", "f(); import('b')"),
    ("export type * from 'a'; f()", "f()"),
    ("interface A {\n  a: 1 // b\n  <B>(b: B): 1\n}\nf()", "f()"),
    ("interface A { abstract: 1 }; f()", "f()"),
    ("abstract class A { abstract override m(): 1 }", "class A {}"),
    ("declare module 'a' {\n  global { var a: 1 }\n}\nf()", "f()"),
    ("interface A {\n  f?: ({\n    a\n  }: B) => 1\n}\nf()", "f()"),
]
TS_CHANGES = [
    ("enum E { A = 1 }", "enum E { A = 2 }"),
    ("namespace N { export const a = 1 }", "namespace N { export const a = 2 }"),
    ("class A { constructor(a: B) {} }", "class A { constructor(private a: B) {} }"),
    ("class A { a: B }", "class A { declare a: B }"),
    ("class A { a = 1 }", "class A { static a = 1 }"),
    ("class A { @a() m() {} }", "class A { @b() m() {} }"),
    ("x = a!.b", "x = a?.b"),
    ("x = a < b", "x = a < c"),
    ("x = { readonly: 1 }", "x = { override: 1 }"),
    ("import { a } from 'm'; x = { a }", "import { a } from 'n'; x = { a }"),
    ("import { a } from 'm'; export { a }", "import { a } from 'n'; export { a }"),
    ("export type { A } from 'm'", "export { A } from 'm'"),
    ("f<typeof import('a')>(); import('b')", "f<typeof import('a')>(); import('c')"),
    ("f()", "import 'm'; f()"),
]


def reason(path, before, after):
    forwards = compare(path, before.encode(), after.encode()).reason
    assert compare(path, after.encode(), before.encode()).reason == forwards
    return forwards


# TypeScript's readers have no second reader to fall back on.
@pytest.mark.parametrize("path", ["a.js", "a.tsx"])
@pytest.mark.parametrize(("before", "after"), JS_SPELLING)
def test_another_spelling_is_format_only(path, before, after):
    assert reason(path, before, after) == "format-only"


@pytest.mark.parametrize(("before", "after"), JS_CHANGES)
def test_a_change_that_looks_like_layout_counts(before, after):
    assert reason("a.js", before, after) == "changed"


@pytest.mark.parametrize(("typed", "plain"), TYPES)
def test_types_do_not_count(typed, plain):
    assert reason("a.ts", typed, plain) == "type-only"


@pytest.mark.parametrize(("before", "after"), TS_CHANGES)
def test_typescript_that_runs_counts(before, after):
    assert reason("a.ts", before, after) == "changed"


def test_reformatting_a_type_or_commenting_in_it_is_not_a_change_of_type():
    typed = "type A = 'a' | { b: 1; c: 2 }"
    assert reason("a.ts", typed, 'type A =\n  | "a"\n  | { b: 1, c: 2 };') == "format-only"
    assert reason("a.ts", "f<A>()", "f</* why */ A>()") == "comment-only"


@pytest.mark.parametrize("path", ["a.d.ts", "a.d.mts"])
def test_a_declaration_file_holds_only_types(path):
    assert reason(path, "export class A {}", "export class B {}") == "type-only"


def test_an_import_used_only_by_jsx_is_a_value():
    assert reason("a.tsx", "import A from 'a'; <A />", "import A from 'b'; <A />") == "changed"


def test_an_edit_in_which_the_second_reader_finds_no_change_is_refused():
    before, after = "abc = 1", "\\u0061bc = 1"
    first = [script.read_javascript(side.encode()).code for side in (before, after)]
    assert first[0] != first[1]
    assert reason("a.js", before, after) == "format-only"


def test_the_second_reader_abstains_on_syntax_that_it_does_not_know():
    assert reason("a.js", "a?.b ?? 1", "a?.b ?? 2") == "changed"
