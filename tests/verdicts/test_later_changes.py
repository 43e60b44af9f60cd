"""Whether what was pushed after a failure bears on it."""

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.suspects.unconfirmed import edits_in_pull, edits_on_branch, with_no_fix
from tests.verdicts.shop import FILE, FILES, FIX, TEST, Shop, leases
from tests.verdicts.tables import table

DOCS, MORE_DOCS = {"docs/a.md": "One.\n"}, {"docs/a.md": "Two.\n"}
BROKEN = {"cart.py": "total = max\n"}
TEMPLATE = "shop/templates/receipt.md"


def is_unconfirmed(shop, first, later, *, in_pull=True, test=TEST, said="41 == 42"):
    pull = shop.pull(first) if in_pull else None
    if not in_pull:
        shop.push(first)
    failing = shop.run(pull)
    shop.push(later, to=pull)
    passing = shop.run(pull)
    if in_pull:
        edits = edits_in_pull(shop.git, failing, passing, shop.main)
    else:
        edits = edits_on_branch(shop.git, failing, passing, shop.runs)
    failure = Failure(test=test, file=FILE, text=said)
    return with_no_fix(shop.git, edits, failing, {test: [failure]}) == {test}


@table(
    "first later unconfirmed",
    {
        "another edit to the docs": (DOCS, MORE_DOCS, True),
        "another page": (DOCS, {"README.md": "Two.\n"}, True),
        "a picture in the docs": (DOCS, {"docs/a.png": "PNG"}, True),
        "code, and then a changelog": (BROKEN, {"CHANGELOG": "Two.\n"}, True),
        "code, and then a comment": (BROKEN, {"cart.py": "total = max  # again\n"}, True),
        "code, and then a lease": (BROKEN, leases(), True),
        "docs, and then other code": (DOCS, {"other.py": "a = 1\n"}, True),
        "docs, and then the test": (DOCS, {FILE: FILES[FILE] + "a = 1\n"}, False),
        "code that is mended": (BROKEN, FIX, False),
        "code that is taken back": (BROKEN, {"cart.py": FILES["cart.py"]}, False),
        "code that is mended in another file": (BROKEN, {"checkout.py": "a = 1\n"}, False),
        "code that is mended along with the docs": (BROKEN, FIX | DOCS, False),
        "a dependency that is mended": (BROKEN, {"requirements.txt": "cart==2\n"}, False),
        "a template that is mended": ({TEMPLATE: "One.\n"}, {TEMPLATE: "Two.\n"}, False),
        "code among the docs": ({"docs/conf.py": "a = 1\n"}, {"docs/conf.py": "a = 2\n"}, False),
    },
)
def test_a_later_push_to_a_pull_request(shop, first, later, unconfirmed):
    assert is_unconfirmed(shop, first, later) is unconfirmed


@table("tested unconfirmed", {"went untested": (False, False), "passed": (True, True)})
def test_a_revert_on_main_of_an_earlier_commit_that(shop, tested, unconfirmed):
    shop.run()
    shop.push(BROKEN)
    if tested:
        shop.run()
    assert is_unconfirmed(shop, DOCS, {"cart.py": FILES["cart.py"]}, in_pull=False) is unconfirmed


@table("in_pull", {"in a pull request": (True,), "on main": (False,)})
@table(
    "source failure unconfirmed",
    {
        "has nothing to do with them": ("", {}, True),
        "only speaks of them": ("# See docs/a.md\n", {}, True),
        "names the page as it fails": ("", {"said": "a.md has a dead link"}, False),
        "is named after them": ("", {"test": f"{FILE}::test_docs_build"}, False),
        "opens the page": ('PAGE = "docs/a.md"\n', {}, False),
        "opens every page": ("PAGES = ROOT.glob('**/*.md')\n", {}, False),
    },
)
def test_the_docs_are_edited_again_and_the_test(in_pull, source, failure, unconfirmed):
    shop = Shop({FILE: source + FILES[FILE]})
    assert is_unconfirmed(shop, DOCS, MORE_DOCS, in_pull=in_pull, **failure) is unconfirmed
