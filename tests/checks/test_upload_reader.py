import io
import zipfile

import pytest

from checks.errors import BadInput
from checks.upload_reader import packed_uploads


def archive(files):
    with zipfile.ZipFile(
        data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return data.getvalue()


def test_only_uploads_are_taken_from_an_artifact():
    files = {"a.json.gz": b"one", "../../b.json.gz": b"two", "notes.txt": b"three"}
    assert list(packed_uploads(archive(files))) == [b"one", b"two"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"PK not really", "not a readable zip"),
        (lambda: archive({"a.json.gz": b"x" * 99})[:-30], "not a readable zip"),
        (lambda: archive({f"{n}.json.gz": b"" for n in range(501)}), "more than 500 uploads"),
        (lambda: archive({"a.json.gz": bytes(65 * 2**20)}), "over 64 MiB once unpacked"),
    ],
)
def test_a_broken_or_oversize_artifact_is_refused_before_it_is_unpacked(make, cause):
    with pytest.raises(BadInput, match=cause):
        next(packed_uploads(make()))
