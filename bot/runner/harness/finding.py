"""The files that may hold a test whose name does not say."""

from collections.abc import Collection, Iterable

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.frameworks import FRAMEWORKS, TOOLCHAINS, in_words
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.identity.names import suggestion
from flakewarden.checks.text.documents import shown

MOST_FILES = 20  # in which a part of a name is looked for
_KNOWN = in_words(FRAMEWORKS.values(), "or")


class NotDriven(BadInput):
    """No framework that we drive has the test. The caller adds how to run another."""


def toolchain_of(path: str) -> Toolchain | None:
    return next((one for one in TOOLCHAINS if one.source_file.fullmatch(path)), None)


def any_test_file(paths: Iterable[str]) -> str:
    if not (files := _test_files(paths)):
        raise NotDriven(f"found no {_KNOWN} file")
    if len(languages := _languages(files)) > 1:
        raise BadInput(
            f"there are {' and '.join(languages)} tests: give the suite a `runner` or a "
            f"`directory` in {POLICY_PATH}; or, on the command line, pick with --suite or --test"
        )
    return files[0]


def files_mentioning(
    checkout: Checkout, commit: str, test: TestId, tracked: Collection[str]
) -> list[str]:
    """Those that may hold a part of a name. The report of a first run shows the whole names."""
    if ending := sorted(path for path in tracked if path.endswith(f"/{test.container}")):
        return ending
    title, typed = test.title.partition("[")[0], shown(str(test))
    listing = _grep(checkout, "-zliF", title, commit).split("\0")
    if not (files := _test_files(row.partition(":")[2] for row in listing)):
        names = "" if any(listing) else _grep(checkout, "-ohIwE", "[Tt]est[[:alnum:]_]+", commit)
        near = suggestion(title, set(names.split()))
        # A slip of the hand needs no advice on other frameworks.
        raise (BadInput if near else NotDriven)(f"no {_KNOWN} file has a test {typed}{near}")
    if len(files) > MOST_FILES or len(_languages(files)) > 1:
        raise NotDriven(f"{typed} may be in {len(files)} files, such as {files[0]}: name one")
    return files


def _grep(checkout: Checkout, flags: str, pattern: str, commit: str) -> str:
    try:
        return checkout.git("grep", "--no-color", "--no-line-number", flags, "-e", pattern, commit)
    except GitFailed:  # as when it finds nothing
        return ""


def test_files_in(folder: str, tracked: Collection[str]) -> list[str]:
    if files := _test_files(path for path in tracked if path.startswith(folder)):
        return files
    raise NotDriven(f"found no tests in {shown(folder)}")


def _test_files(paths: Iterable[str]) -> list[str]:
    """Those of a compiled language only if there are no others, as beside a Python extension."""
    found = {
        path: toolchain
        for path in sorted(paths)
        if (toolchain := toolchain_of(path)) and toolchain.test_file.search(path)
    }
    return [path for path, one in found.items() if not one.is_compiled] or [*found]


def _languages(files: list[str]) -> list[str]:
    found = set(map(toolchain_of, files))
    return [toolchain.language for toolchain in TOOLCHAINS if toolchain in found]
