"""One small syntax tree for every language that tests are written in, so each rule exists once.

| kind | text | parts |
|---|---|---|
| name, string, number | the name or value | |
| member | the member's name | its object |
| call | | the callee, then the arguments |
| pair | a keyword or key | its value |
| assign | the target's name | the value |
| update | the target's name, if any | the target, the value |
| binary | the operator | left, right |
| function, class | the name, if any | the body |
| if | | the condition, the body, any else |
| loop | | the header, the body, any else |
| try | | the body, each catch, the rest |
| catch | | the types caught, the body |

There are also block, object, array, template, and, or, not, assert, return, break, continue and
throw. Any other kind keeps its parser's name.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_UNITS = {"Microsecond": 1e-6, "Millisecond": 1e-3, "Second": 1, "Minute": 60}


@dataclass(eq=False, repr=False, slots=True)
class Code:
    kind: str
    line: int
    text: str = ""
    parts: Sequence["Code"] = ()
    decorators: Sequence["Code"] = ()
    parent: "Code | None" = None
    target: "Code | None" = None  # of an assignment that replaces its value, as `+=` does not
    is_awaited: bool = False

    def __post_init__(self) -> None:
        for part in (*self.decorators, *self.parts):
            part.parent = self

    def walk(self, *, not_into: str = "") -> Iterator["Code"]:
        pending = [self]
        while pending:
            yield (code := pending.pop())
            if code is self or code.kind != not_into:
                pending.extend(reversed((*code.decorators, *code.parts)))

    def above(self) -> Iterator["Code"]:
        code = self.parent
        while code:
            yield code
            code = code.parent

    def calls(self) -> Iterator["Code"]:
        return (code for code in self.walk() if code.kind == "call")

    @property
    def function(self) -> "Code | None":
        """The innermost one that holds it."""
        return next((outer for outer in self.above() if outer.kind == "function"), None)

    @property
    def chain(self) -> list["Code"]:
        """The links of `a.b(c).d`, from `a` on."""
        links = [self]
        while links[-1].kind in ("call", "member"):
            links.append(links[-1].parts[0])
        return links[::-1]

    @property
    def name(self) -> str:
        """`a.b.d` for `a.b(c).d`, and for a call of it."""
        return ".".join(link.text for link in self.chain if link.kind in ("name", "member"))

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def function_name(self) -> str:
        """What a function is defined as, or assigned to. Empty for any other code."""
        if self.kind != "function":
            return ""
        is_assigned = self.parent is not None and self.parent.kind == "assign"
        return self.text or (
            self.parent.text.rpartition(".")[2] if self.parent and is_assigned else ""
        )

    @property
    def arguments(self) -> Sequence["Code"]:
        return (
            [part for part in self.parts[1:] if part.kind != "pair"] if self.kind == "call" else ()
        )

    def option(self, *keys: str) -> "Code | None":
        """A call's keyword argument, or an object's value."""
        return next((p.parts[0] for p in self.parts if p.kind == "pair" and p.text in keys), None)

    @property
    def number(self) -> float | None:
        """The value of a constant such as `2 * time.Second`."""
        if self.kind == "number":
            return float(self.text)
        if self.kind == "binary" and self.text == "*":
            factors = [part.number for part in self.parts]
            return None if None in factors else math.prod(f for f in factors if f is not None)
        return _UNITS.get(self.text) if self.kind == "member" else None

    @property
    def spelling(self) -> str:
        """The same for two pieces of code that differ only in layout."""
        return " ".join(f"{code.kind}:{code.text}:{len(code.parts)}" for code in self.walk())


def constants(module: Code) -> dict[str, Code]:
    """What a file's top level, or a Java class, assigns to each name."""
    found = (code for code in module.walk(not_into="function") if code.kind == "assign")
    return {code.text: code.parts[0] for code in found}
