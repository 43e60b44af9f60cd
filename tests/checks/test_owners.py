import pytest

from flakewarden.checks.repository.owners import owners_of

CODEOWNERS = (
    "\ufeff* @maintainer\r\n"
    "# @nobody\r\n"
    "tests/ @acme/qa qa@example.com  # ask @author first\r\n"
    "tests/vendored/\r\n"
    "docs/* @writer\r\n"
    "broken[ @author\r\n"
    "/app/[id]/ @author\r\n"
).encode()


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("setup.py", ("@maintainer",)),
        ("lib/tests/test_a.py", ("@acme/qa", "qa@example.com")),
        ("tests/vendored/test_a.py", ()),
        ("docs/a.md", ("@writer",)),
        ("docs/deep/a.md", ("@maintainer",)),
        ("app/[id]/page.test.ts", ("@author",)),
        ("app/i/page.test.ts", ("@maintainer",)),
    ],
)
def test_the_last_matching_line_names_the_owners(path, owners):
    assert owners_of(CODEOWNERS, path) == owners


def test_no_file_means_no_owners():
    assert owners_of(None, "a.py") == ()
