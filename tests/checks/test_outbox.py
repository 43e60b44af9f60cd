import gzip
import io
import zipfile

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.intake.outbox import uploads_in


def archive(files):
    with zipfile.ZipFile(
        data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return data.getvalue()


def test_only_uploads_are_taken_from_an_artifact():
    files = {"a.json.gz": b"one", "../../b.json.gz": b"two", "notes.txt": b"three"}
    packed = archive({name: gzip.compress(content) for name, content in files.items()})
    assert [checked().read() for checked in uploads_in(packed)] == [b"one", b"two"]


def test_an_artifacts_uploads_share_one_allowance():
    blank = gzip.compress(b" " * 100 * 2**20, compresslevel=1)
    first, second, third = uploads_in(archive({f"{n}.json.gz": blank for n in range(3)}))
    assert first().size == second().size == (100 * 2**20, 0, 0)
    with pytest.raises(BadInput, match="over 256 MiB together"):
        third()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"PK not really", "not a readable zip"),
        (lambda: archive({"a.json.gz": b"x" * 99})[:-30], "not a readable zip"),
        (lambda: archive({f"{n}.json.gz": b"" for n in range(501)}), "more than 500 uploads"),
        (lambda: archive({str(n): b"" for n in range(10_001)}), "more than 10,000 files"),
        (lambda: archive({"a.json.gz": bytes(65 * 2**20)}), "over 64 MiB once unpacked"),
    ],
)
def test_a_broken_or_oversize_artifact_is_refused_before_it_is_unpacked(make, cause):
    with pytest.raises(BadInput, match=cause):
        uploads_in(make())
