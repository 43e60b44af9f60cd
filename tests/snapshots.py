"""Text that users read, as Markdown files. `--snapshot-update` rewrites them."""

import re

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

# These depend on the stories that ran before. The group tells two values apart: a hash is shown
# at several lengths.
_NUMBERED = {
    "RUN": r"(?:(?<=/runs/)|(?<=\[run ))(\d+)",
    "HASH": r"\b([0-9a-f]{7})[0-9a-f]*\b",
}


class Markdown(SingleFileSnapshotExtension):
    file_extension = "md"
    _write_mode = WriteMode.TEXT

    def serialize(self, data, **_):
        text = re.sub(r"http://127\.0\.0\.1:\d+", "https://flakewarden.test", data)
        text = re.sub(r"\bteam\d+\b", "team", text)
        text = re.sub(r"(<!-- flakewarden \w+) \w+ -->", r"\1 ID -->", text)
        for label, pattern in _NUMBERED.items():
            text = _numbered(text, label, pattern)
        return f"{text.rstrip()}\n"


def _numbered(text, label, pattern):
    numbers = {}

    def number(found):
        return f"{label}{numbers.setdefault(found[1], len(numbers) + 1)}"

    return re.sub(pattern, number, text)
