"""On a runner: fetches the submodules and LFS content that a job's commits have."""

import posixpath
import shutil
from collections.abc import Iterable, Mapping

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.harness.submodules import Store, Submodule, submodules_of


def fetch_contents(checkout: Checkout, commits: Iterable[str], environ: Mapping[str, str]) -> None:
    """`environ` has the job's credentials for git. The harness names whatever stays missing."""
    # As for `git submodule`, since the addresses are a commit's and not the user's own.
    environ = {**environ, "GIT_PROTOCOL_FROM_USER": "0", "GIT_TERMINAL_PROMPT": "0"}
    for commit in dict.fromkeys(commits):
        _fetch_large_files(checkout, commit, environ)
        for submodule in submodules_of(checkout, commit):
            if not submodule.store:
                store = next(iter(submodule.stores), None) or _new_store(submodule, environ)
                fetch = ("fetch", "--quiet", "--no-tags", "origin", submodule.commit)
                store.run_git(*fetch, env=environ)
            if found := submodule.store:
                _fetch_large_files(found, submodule.commit, environ)


def _new_store(submodule: Submodule, environ: Mapping[str, str]) -> Store:
    store = Store(submodule.places[-1])
    store.root.mkdir(parents=True, exist_ok=True)
    Checkout(store.root).git("init", "--quiet", "--bare", ".")
    # So that a later `git submodule update` can take it over.
    store.git("config", "core.bare", "false")
    store.git("remote", "add", "--", "origin", _address(submodule, environ))
    return store


def _address(submodule: Submodule, environ: Mapping[str, str]) -> str:
    url, server = submodule.url, environ.get("GITHUB_SERVER_URL", "")
    if url.startswith(("./", "../")):
        origin = submodule.within.git("config", "--default=", "remote.origin.url")
        scheme, mark, path = origin.rpartition("://")
        return scheme + mark + posixpath.normpath(f"{path}/{url}")
    # The job's token is for HTTPS.
    over_ssh = f"git@{server.partition('://')[2]}:"
    return f"{server}/{url.removeprefix(over_ssh)}" if url.startswith(over_ssh) else url


def _fetch_large_files(repository: Checkout, commit: str, environ: Mapping[str, str]) -> None:
    try:
        search = ("grep", "-qF", "filter=lfs", commit, "--", "*.gitattributes")
        repository.git("--no-literal-pathspecs", *search)
    except GitFailed:
        return
    if shutil.which("git-lfs", path=environ.get("PATH")):
        repository.run_git("lfs", "fetch", "origin", commit, env=environ)
