"""Copies a checkout's commits to a repository of the stand-in."""

from io import BytesIO

from flakewarden.bot.demo.standin import Repo
from flakewarden.bot.demo.standin.objects import SUBMODULE, Entry
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER
from flakewarden.bot.runner.checkout import Checkout


class Copier:
    """A checkout's history from its present HEAD on, which becomes the default branch."""

    def __init__(self, checkout: Checkout, repo: Repo) -> None:
        self._checkout, self._repo = checkout, repo
        self._start = checkout.require("HEAD")
        with repo.site.lock:
            branch, tree = repo.default_branch, self._tree(self._start)
            first = repo.write_commit(tree, [repo.tips[branch]], "Your project", MAINTAINER)
            repo.push(branch, first, MAINTAINER)
        self._copies = {self._start: first}

    def copy(self, revision: str) -> str:
        """Copies the commits that lead from the start to this one, and gives its copy's id."""
        head, copies = self._checkout.require(revision), self._copies
        wanted = self._checkout.git(
            "rev-list", "--reverse", "--topo-order", head, f"^{self._start}"
        )
        with self._repo.site.lock:
            for commit in (
                self._checkout.commit(sha) for sha in wanted.split() if sha not in copies
            ):
                parents = [copies[sha] for sha in commit.parents if sha in copies]
                copies[commit.id] = self._repo.write_commit(
                    self._tree(commit.id), parents or [copies[self._start]], commit.message, AUTHOR
                )
        return copies.get(head, copies[self._start])

    def _tree(self, commit: str) -> str:
        store = self._repo.store
        files = {path: Entry(*it) for path, it in self._checkout.entries(commit, "-r").items()}
        missing = {it.id for it in files.values() if it.mode != SUBMODULE} - store.blobs.keys()
        asked = "".join(f"{blob}\n" for blob in missing).encode()
        answers = BytesIO(self._checkout.git_bytes("cat-file", "--batch", given=asked))
        while header := answers.readline():  # "ID blob SIZE", then the content and a line break
            store.add_blob(answers.read(int(header.split()[2]) + 1)[:-1])
        return store.add_tree(files)
