"""What the review of a large patch asks for ahead, and what it holds on to."""

from flakewarden.checks.review import KnownTest, PatchFacts, review
from flakewarden.checks.review.patch import Patch
from flakewarden.checks.review.selection import selects
from tests.patches import TwoTrees

SUSPECT = KnownTest("tests/test_0.py::test_it")


def files(version):
    return {f"tests/test_{n}.py": f"def test_it():\n    f({n}, {version})\n" for n in range(3)}


def test_every_blob_that_is_read_was_expected():
    git, expected = TwoTrees(files(1) | {"a.png": "1"}, files(2) | {"a.png": "2"}), []
    git.expect = expected.extend
    review(git, "base", "head", PatchFacts(suspects=[SUSPECT]))
    read = set(git.read)
    assert read == set(map(git.blob, expected))
    assert len(read) == 6


def test_code_is_kept_only_for_a_suspect_or_a_choice_of_tests():
    git = TwoTrees({}, files(1) | {"tests/conftest.py": "collect_ignore = ['test_1.py']\n"})
    patch = Patch(git, "base", "head", PatchFacts(suspects=[SUSPECT]), selects)
    kept = [file.path for file in patch.files if file.after.outline]
    assert kept == ["tests/conftest.py", "tests/test_0.py"]
