"""From a tree-sitter grammar to forms, and the rules that its languages share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Language, Node, Parser

from flakewarden.checks.semantic.form import DoesNotParse, Form, TooLarge, words_of

# A rule gets a form whose parts are done, and gives its plainest spelling, or None to drop it.
Rule = Callable[[Form], Form | None]
Span = tuple[int, int]

MAX_BYTES = 500_000
_CHUNK = 1024
_MOST_READINGS = 30

_COMMENTS = {"comment", "line_comment", "block_comment", "html_comment", "hash_bang_line"}
# The shape of the tree already says what these do.
_PUNCTUATION = {"(", ")", ",", ";", "{", "}", "\n"}
_TEXT = {
    *("string_fragment", "multiline_string_fragment", "string_content", "escape_sequence"),
    *("interpreted_string_literal_content", "raw_string_literal_content", "character"),
    *("jsx_text", "html_character_reference"),
}


@dataclass(frozen=True)
class Rules:
    """How one language's syntax tree is turned into forms."""

    by_kind: Mapping[str, Rule] = field(default_factory=dict)
    # Kinds whose text, between their other parts, is taken from the source as it stands.
    quoted: Collection[str] = ()
    # Kinds in which commas and semicolons tell one part from another.
    punctuated: Collection[str] = ()
    # Asked before a node is entered, so its form has no parts yet.
    is_type: Callable[[Node, Form, Form], bool] = field(default=lambda node, form, parent: False)


@dataclass
class Tree:
    """A file's form, with the comments and types that were left out of it."""

    form: Form
    comments: list[Span] = field(default_factory=list)
    types: list[Form] = field(default_factory=list)  # what was left out of the form

    def comment_words(self, source: bytes) -> list[str]:
        return words_of(text_at(source, span) for span in self.comments)


def parse(language: Language, source: bytes, most_bytes: int = MAX_BYTES) -> Node:
    """Parses the source with a bound on the work.

    Recovering from errors can read the rest of a file again and again, so reads are counted.
    """
    if len(source) > most_bytes:
        raise TooLarge(f"over {most_bytes:,} bytes")
    reads_left = _MOST_READINGS * (len(source) // _CHUNK + 1000)

    def read(offset: int, _: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return source[offset : offset + _CHUNK] if reads_left > 0 else b""

    # A parser is not safe to share between threads, and costs next to nothing.
    root = Parser(language).parse(read).root_node
    if reads_left <= 0:
        raise DoesNotParse("the parser gave up")
    return root


def nodes(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending.extend(reversed(node.children))


def comment_spans(root: Node) -> list[Span]:
    return [node.byte_range for node in nodes(root) if node.type in _COMMENTS]


def blank(source: bytes, spans: Iterable[Span]) -> bytes:
    """The source with these spans turned into spaces, so that offsets stay as they are."""
    blanked = bytearray(source)
    for start, end in spans:
        blanked[start:end] = b" " * (end - start)
    return bytes(blanked)


def fold(root: Node, source: bytes, rules: Rules) -> Tree:
    """Turns a syntax tree into forms. Text comes from `source`, whatever bytes were parsed."""
    tree = Tree(Form(root.type))
    cursor = root.walk()
    if not cursor.goto_first_child():
        return tree
    above: list[tuple[Form, list[Form]]] = [(tree.form, [])]
    while True:
        node = cursor.node
        assert node is not None
        form = Form(node.type, field=cursor.field_name, within=above[-1][0].kind)
        form.start, form.end = node.byte_range
        if form.kind in _COMMENTS:
            tree.comments.append(node.byte_range)
        elif rules.is_type(node, form, above[-1][0]):
            tree.types.append(form)
            tree.comments += comment_spans(node)
        elif cursor.goto_first_child():
            above.append((form, []))
            continue
        else:
            form.text = text_at(source, node.byte_range) if node.is_named else ""
            _add(form, above[-1][1], rules)
        while not cursor.goto_next_sibling():
            cursor.goto_parent()
            form, parts = above.pop()
            form.parts = _with_text(parts, source) if form.kind in rules.quoted else parts
            if not above:
                return tree
            _add(form, above[-1][1], rules)


def text_at(source: bytes, span: Span) -> str:
    return source[span[0] : span[1]].decode(errors="replace")


def require_clean(root: Node, source: bytes) -> Node:
    if not root.has_error:
        return root
    node = root
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    line = source.count(b"\n", 0, node.start_byte) + 1
    raise DoesNotParse(f"near line {line}")


def _add(form: Form, siblings: list[Form], rules: Rules) -> None:
    if form.kind in _PUNCTUATION and form.within not in rules.punctuated:
        return
    rule = rules.by_kind.get(form.kind)
    if plain := rule(form) if rule else form:
        plain.field, plain.start, plain.end = form.field, form.start, form.end
        siblings.append(plain)


def _with_text(parts: list[Form], source: bytes) -> list[Form]:
    mixed: list[Form] = []
    for part in parts:
        if part.kind in _TEXT:
            continue
        if mixed:
            mixed.append(Form("text", text=text_at(source, (mixed[-1].end, part.start))))
        mixed.append(part)
    return mixed


def drop(form: Form) -> None:
    return None


def unwrap(form: Form) -> Form:
    """Drops the parentheses round a single part."""
    if len(form.parts) != 1:
        return form
    form.parts[0].parenthesized = True
    return form.parts[0]


def drop_empty(form: Form) -> Form | None:
    return form if form.parts else None


def chain(form: Form) -> Form:
    """Marks `&&`, `||` and `??` as chains, in which grouping makes no difference."""
    operator = form.part("operator")
    if operator and operator.kind in ("&&", "||", "??"):
        return Form(f"chain {operator.kind}", form.without(operator.kind))
    return form


def braced(block: str) -> Callable[[Form], Form]:
    """Gives the bodies of a branch or loop their braces."""

    def rule(form: Form) -> Form:
        parts: list[Form] = []
        for part in form.parts:
            is_body = part.field in ("body", "consequence") or (parts and parts[-1].kind == "else")
            if not is_body:
                parts.append(part)
            elif part.kind not in (block, ";"):
                parts.append(Form(block, [part], start=part.start, end=part.end))
            elif part.parts:  # an empty body is left out, as an empty statement is
                parts.append(part)
        return Form(form.kind, parts)

    return rule
