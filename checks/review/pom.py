"""A `pom.xml` as elements that keep their lines."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from flakewarden.checks.semantic.syntax import DoesNotParse, TooLarge

_DEEPEST = 100


@dataclass
class Element:
    name: str
    line: int
    within: tuple[str, ...] = ()  # the names of the elements round it
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_pom(text: str) -> Element:
    parser = expat.ParserCreate()
    opened = [Element("", 1)]

    def start(name: str, _: object) -> None:
        if len(opened) > _DEEPEST:
            raise TooLarge(f"over {_DEEPEST} elements deep")
        element = Element(name, parser.CurrentLineNumber, tuple(each.name for each in opened))
        opened[-1].children.append(element)
        opened.append(element)

    parser.StartElementHandler = start
    parser.CharacterDataHandler = lambda piece: opened[-1].pieces.append(piece)
    parser.EndElementHandler = lambda _: opened.pop()
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise DoesNotParse(f"line {error.lineno}") from error
    return opened[0]
