"""JSON from outside: a request's body, or a file in an artifact. It is measured, then read."""

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, from_json

from flakewarden.checks.bodies.size import LIMIT, Size, measure
from flakewarden.checks.errors import BadInput

MAX_PACKED_BYTES = 64 * 2**20  # of a request's body, or of an artifact

Chunks = Callable[[], Iterable[bytes]]  # each call starts again
_Model = TypeVar("_Model")

_CHUNK = 2**18
_SMALL = Size(bytes=4 * 2**20, values=100_000, containers=10_000)
ONE_LARGE = threading.Lock()  # a process has memory for one large body


@dataclass(frozen=True)
class Body:
    """A JSON text that has been measured, and is not in memory until it is read."""

    chunks: Chunks
    size: Size

    @classmethod
    def checked(cls, chunks: Chunks, limit: Size = LIMIT) -> "Body":
        return cls(chunks, measure(chunks(), limit))

    @property
    def is_large(self) -> bool:
        return self.size.exceeds(_SMALL)

    @contextmanager
    def room(self) -> Iterator[None]:
        """Lets one large body into memory at a time. Hold it while what is read from it lives."""
        with ONE_LARGE if self.is_large else nullcontext():
            yield

    def read(self) -> bytes:
        whole = BytesIO()  # `join` would hold it twice
        whole.writelines(self.chunks())
        return whole.getvalue()


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    while chunk := stream.read(_CHUNK):
        yield chunk


def gunzip(chunks: Iterable[bytes]) -> Iterator[bytes]:
    stream = zlib.decompressobj(wbits=31)
    for packed in chunks:
        while not stream.eof:
            try:
                plain = stream.decompress(packed, _CHUNK)
            except zlib.error as error:
                raise BadInput(f"the body is not gzip: {error}") from error
            if not plain:
                break
            packed = stream.unconsumed_tail
            yield plain
    if not stream.eof:
        raise BadInput("the body's gzip stream is cut short")


def validator(kind: type[_Model]) -> Callable[[bytes], _Model]:
    """A function that reads JSON as this type, or raises BadInput with the first fault."""
    checker = SchemaValidator(_frugal(TypeAdapter(kind).core_schema))

    def read(data: bytes) -> _Model:
        try:
            # Not `validate_json`, which copies the whole input for each field that is missing.
            value: _Model = checker.validate_python(from_json(data, cache_strings="keys"))
        except ValidationError as error:
            first = error.errors(include_input=False, include_url=False)[0]
            where = ".".join(str(key)[:200] for key in first["loc"])[:200]
            cause = ": ".join(filter(None, [where, first["msg"]]))
        except ValueError as error:
            cause = f"Invalid JSON: {error}"
        else:
            return value
        raise BadInput(cause)  # out here, where it does not keep the input alive

    return read


def _frugal(schema: Any) -> Any:
    """The schema, made to convert no scalar and to stop at a list's first wrong item.

    Each wrong item would cost a kilobyte.
    """
    if isinstance(schema, list):
        return [_frugal(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: _frugal(value) for key, value in schema.items()}
    if copy.get("type") in ("list", "tuple", "dict"):
        return copy | {"fail_fast": True}
    return copy | {"strict": True} if copy.get("type") in ("int", "str", "bool") else copy
