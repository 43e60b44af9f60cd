"""Reads JavaScript and TypeScript, with or without JSX."""

import re
from dataclasses import replace
from functools import partial

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language

from flakewarden.checks.semantic import modules, script_rules, typescript
from flakewarden.checks.semantic.form import Form, Reading, decode
from flakewarden.checks.semantic.grammar import Span, Tree, blank, fold, text_at
from flakewarden.checks.semantic.script_gaps import parse_script, tag_type_arguments

JAVASCRIPT = Language(tree_sitter_javascript.language())
TYPESCRIPT = Language(tree_sitter_typescript.language_typescript())
TSX = Language(tree_sitter_typescript.language_tsx())

_MOST_PARSES = 4
# Formatters add and remove the other signs.
_TYPE_WORD = re.compile(r"""[\w$]+|[^\s(),;|&'"\\]""")
_TYPE_NAME = re.compile(r"(?:export\s+)?(?:interface|type)\s+([\w$]+)")


def is_typed(path: str) -> bool:
    return path.endswith(("ts", "tsx"))


def language_of(path: str) -> Language:
    if not is_typed(path):
        return JAVASCRIPT
    return TSX if path.endswith("x") else TYPESCRIPT


def read_javascript(data: bytes) -> Reading:
    source = decode(data).encode()
    tree = javascript_tree(source)
    return Reading(
        code=[statement.digest() for statement in modules.split(tree.form.parts)],
        comments=tree.comment_words(source),
        second_form=partial(_second_form, source),
    )


def read_typescript(data: bytes, language: Language = TYPESCRIPT) -> Reading:
    source = decode(data).encode()
    tree = typescript_tree(source, language)
    bare = blank(source, tree.comments)
    types = [text_at(bare, span) for span in sorted((form.start, form.end) for form in tree.types)]
    names = {found[1] for text in types if (found := _TYPE_NAME.match(text))}
    statements = list(modules.split(tree.form.parts))
    return Reading(
        code=[statement.digest() for statement in statements],
        types=_TYPE_WORD.findall(" ".join(types)) + typescript.marks(tree.form),
        comments=tree.comment_words(source),
        for_types=frozenset(form.digest() for form in modules.serving_types(statements, names)),
    )


def read_tsx(data: bytes) -> Reading:
    return read_typescript(data, TSX)


def read_declarations(data: bytes) -> Reading:
    reading = read_typescript(data)
    return replace(reading, for_types=frozenset(reading.code))


def javascript_tree(source: bytes) -> Tree:
    return fold(parse_script(JAVASCRIPT, source).root, source, script_rules.RULES)


def typescript_tree(source: bytes, language: Language) -> Tree:
    """The tree of a TypeScript file, with its types set apart.

    It parses again without each type that misled the grammar, which may show up another.
    """
    hidden = tag_type_arguments(language, source)
    types = [Form("hidden", start=start, end=end) for start, end in hidden]
    comments: set[Span] = set()
    shown = source
    for _ in range(_MOST_PARSES):
        parsed = parse_script(language, blank(shown, hidden))
        tree, shown = fold(parsed.root, source, typescript.RULES), parsed.shown
        comments.update(tree.comments)
        hidden = [span for form in tree.types if (span := typescript.misleading(form, shown))]
        types += [Form("hidden", start=start, end=end) for start, end in hidden]
        if not hidden:
            break
    return Tree(tree.form, sorted(comments), types + tree.types)


def _second_form(source: bytes) -> bytes | None:
    # It takes long to load, and is often not asked.
    from flakewarden.checks.semantic.esprima import second_form

    return second_form(source.decode())
