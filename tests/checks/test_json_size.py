import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flakewarden.checks.bodies.size import Size, measure
from flakewarden.checks.errors import BadInput

TEXT = st.text(st.sampled_from('"\\,[{u:aé›😀\n'), max_size=12)
VALUES = st.recursive(
    TEXT | st.integers(0, 9),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXT, inner, min_size=1),
    max_leaves=12,
)


def inside(value):
    items = [*value.values()] if isinstance(value, dict) else value
    if not isinstance(items, list):
        return []
    return [*items, *(deeper for item in items for deeper in inside(item))]


@given(VALUES, st.booleans(), st.integers(1, 9))
def test_the_count_is_exact_however_the_text_is_cut(value, ascii, step):
    text = json.dumps([value], ensure_ascii=ascii).encode() + b" " * 6
    size = measure(text[at : at + step] for at in range(0, len(text), step))
    every = inside([value])
    assert size.values == len(every)
    assert size.containers == 1 + sum(isinstance(it, list | dict) for it in every)


@pytest.mark.parametrize("ascii", [True, False])
@pytest.mark.parametrize("mark", ["a", "é", "›", "😀"])
@pytest.mark.parametrize("at", [0, 2**18 - 5, 700_000])
def test_a_string_is_counted_at_the_width_that_python_gives_it(mark, at, ascii):
    string = "x" * at + mark + "x" * (700_000 - at)
    size = measure([json.dumps([string, "y" * 700_000], ensure_ascii=ascii).encode()])
    assert size.bytes == pytest.approx(sys.getsizeof(string) + 700_000, rel=0.001)


def test_it_stops_reading_at_the_limit():
    endless = iter(lambda: b"0," * 1000, None)
    with pytest.raises(BadInput, match="more than 5,000 values"):
        measure(endless, Size(bytes=10**12, values=5_000, containers=1))
