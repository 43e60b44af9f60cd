"""Reads YAML as its canonical values.

It is read from the parser's events. An alias stands for its anchor's digest and is never
expanded, and no tag builds an object.
"""

import hashlib
from dataclasses import dataclass, field

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from flakewarden.checks.semantic.data import hash_comments
from flakewarden.checks.semantic.form import DoesNotParse, Reading, TooLarge, decode

_MAX_DEPTH = 200
_MAX_MERGED_KEYS = 1_000_000
_LONGEST_NUMBER = 200
_STANDARD = "tag:yaml.org,2002:"
_SPELLED_MANY_WAYS = {_STANDARD + name for name in ("null", "bool", "int", "float", "timestamp")}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class _Value:
    tag: str
    digest: bytes = b""
    items: list["_Value"] = field(default_factory=list)
    entries: dict[bytes, bytes] = field(default_factory=dict)


def read(source: bytes) -> Reading:
    text = decode(source)
    builder = _Builder()
    try:
        for event in yaml.parse(text, _LOADER):
            builder.take(event)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise DoesNotParse(f"line {mark.line + 1}" if mark else "a control character") from error
    documents = [each.digest for each in builder.stream.items if each.tag != _STANDARD + "null"]
    return Reading(documents, comments=hash_comments(text))


class _Builder:
    def __init__(self) -> None:
        self.stream = _Value("")
        self._open: list[tuple[_Value, str | None]] = [(self.stream, None)]
        self._anchors: dict[str | None, _Value] = {}
        self._merged_keys = 0

    def take(self, event: yaml.Event) -> None:
        match event:
            case yaml.ScalarEvent():
                self._add(_scalar(event), event.anchor)
            case yaml.AliasEvent():
                if event.anchor not in self._anchors:
                    raise DoesNotParse("an alias has no finished anchor before it")
                self._add(self._anchors[event.anchor], None)
            case yaml.CollectionStartEvent():
                if len(self._open) > _MAX_DEPTH:
                    raise TooLarge("nested too deeply")
                plain = "map" if isinstance(event, yaml.MappingStartEvent) else "seq"
                self._open.append((_Value(event.tag or _STANDARD + plain), event.anchor))
            case yaml.SequenceEndEvent():
                value, anchor = self._open.pop()
                value.digest = _digest("seq", value.tag, [item.digest for item in value.items])
                self._add(value, anchor)
            case yaml.MappingEndEvent():
                value, anchor = self._open.pop()
                value.entries, value.items = self._entries(value.items), []
                value.digest = _digest("map", value.tag, sorted(value.entries.items()))
                self._add(value, anchor)

    def _add(self, value: _Value, anchor: str | None) -> None:
        self._open[-1][0].items.append(value)
        if anchor:
            self._anchors[anchor] = value

    def _entries(self, items: list[_Value]) -> dict[bytes, bytes]:
        own, merged = {}, {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if key.tag != _STANDARD + "merge":
                own[key.digest] = value.digest
                continue
            for mapping in reversed(value.items or [value]):
                self._merged_keys += len(mapping.entries) + 1
                if self._merged_keys > _MAX_MERGED_KEYS:
                    raise TooLarge(f"it merges over {_MAX_MERGED_KEYS:,} keys")
                merged.update(mapping.entries)
        return merged | own


def _scalar(event: yaml.ScalarEvent) -> _Value:
    text = event.value
    tag = event.tag or _STANDARD + "str"
    if len(text) <= _LONGEST_NUMBER:
        tag = event.tag or Resolver().resolve(yaml.ScalarNode, text, event.implicit)  # type: ignore[no-untyped-call]
        if tag in _SPELLED_MANY_WAYS:
            try:
                text = str(SafeConstructor().construct_object(yaml.ScalarNode(tag, text)))
            except (ValueError, LookupError, AttributeError):  # such as the date 2020-13-45
                tag = _STANDARD + "str"
    return _Value(tag, _digest(tag, text))


def _digest(*flat: object) -> bytes:
    return hashlib.sha256(repr(flat).encode()).digest()
