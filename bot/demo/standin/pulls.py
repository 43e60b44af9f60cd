"""Pull requests, from opening to landing. Nothing here asks whether the checks passed."""

from dataclasses import replace
from typing import Literal

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.branches import Branches
from flakewarden.bot.demo.standin.issues import Issues
from flakewarden.bot.demo.standin.records import Method, Pull, Refusal, Review, invalid
from flakewarden.bot.demo.standin.shapes import issues as shapes
from flakewarden.bot.demo.standin.shapes.accounts import emit
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER, WEB_FLOW, locked, person

# The repository setting of that name. The first buries trailers, and the others lose them.
SquashMessage = Literal["COMMIT_MESSAGES", "PR_BODY", "BLANK"]


class Pulls(Branches):
    """The layer of a repository's driver that opens, reviews and merges pull requests."""

    edit_pull = Issues.edit_issue
    close_pull = Issues.close_issue
    reopen_pull = Issues.reopen_issue

    @locked
    def open_pull(
        self,
        branch: str,
        base: str | None = None,
        author: str = AUTHOR,
        title: str = "A change",
        body: str = "",
        *,
        fork: bool = False,
    ) -> Pull:
        """Opens a pull request from a branch.

        With `fork`, the branch moves to the author's fork: commit to `pull.branch` after it.
        """
        base = base or self.default_branch
        for name, wanted in {"head": branch, "base": base}.items():
            if wanted not in self.tips:
                raise invalid("PullRequest", name, f"There is no branch {wanted}")
        head = self.tips[branch]
        if any(it.open and (it.branch, it.base) == (branch, base) for it in self.pulls):
            problem = f"A pull request already exists for {self.owner}:{branch}."
            raise invalid("PullRequest", "head", problem, "custom")
        if not history.between(self.store, self.tips[base], head):
            problem = f"No commits between {base} and {branch}"
            raise invalid("PullRequest", "head", problem, "custom")
        if fork and ":" not in branch:
            self._set_tip(branch, None)
            branch = f"{author}:{branch}"
            self._set_tip(branch, head)
        sides = {"branch": branch, "head": head, "base": base, "base_sha": self.tips[base]}
        pull = self._open(Pull, title=title, body=body, author=author, **sides)
        self.store.set_ref(f"refs/pull/{pull.number}/head", head)
        return pull

    @locked
    def retarget(self, which: Pull | int, base: str, by: str = AUTHOR) -> None:
        pull = self.pull(which)
        changes = {"base": {"ref": {"from": pull.base}, "sha": {"from": pull.base_sha}}}
        pull.base, pull.base_sha = base, self.sha(base)
        self._announce(pull, "edited", by, changes=changes)

    @locked
    def review(
        self, which: Pull | int, login: str, state: str = "APPROVED", body: str = ""
    ) -> Review:
        pull, state = self.pull(which), state.upper()
        if login == pull.author and state != "COMMENTED":
            raise Refusal(422, "Can not approve, or request changes on, your own pull request")
        review = Review(self.site.new_id(), login, state, pull.head, body, self.site.clock())
        pull.reviews.append(review)
        self._announce_review(pull, review, "submitted", login)
        return review

    @locked
    def dismiss(self, which: Pull | int, review: Review, by: str = MAINTAINER) -> None:
        review.state = "DISMISSED"
        self._announce_review(self.pull(which), review, "dismissed", by)

    @locked
    def update_branch(
        self, which: Pull | int, method: Literal["merge", "rebase"] = "merge", by: str = AUTHOR
    ) -> str:
        pull = self.pull(which)
        base = self.tips[pull.base]
        if method == "rebase":
            sha = self._rebase(pull.head, base, by)
        else:
            tree = history.merge(self.store, pull.head, base)
            message = f"Merge branch '{pull.base}' into {pull.ref}"
            sha = self.write_commit(tree, [pull.head, base], message, by, WEB_FLOW)
        self.push(pull.branch, sha, by)
        return sha

    @locked
    def test_merge(self, which: Pull | int) -> str:
        """Brings refs/pull/N/merge up to date. Raises Conflict."""
        pull = self.pull(which)
        base = self.tips[pull.base]
        if not pull.test_merge or self.store.commits[pull.test_merge].parents != (base, pull.head):
            tree = history.merge(self.store, base, pull.head)
            message = f"Merge {pull.head} into {base}"
            sha = self.write_commit(tree, [base, pull.head], message, pull.author, WEB_FLOW)
            self.store.set_ref(f"refs/pull/{pull.number}/merge", sha)
            pull.test_merge = sha
        return pull.test_merge

    def mergeable(self, which: Pull | int) -> bool:
        """Whether it is free of conflicts."""
        try:
            self.test_merge(which)
        except history.Conflict:
            return False
        return True

    @locked
    def merge(
        self,
        which: Pull | int,
        method: Method = "merge",
        *,
        squash_message: SquashMessage = "COMMIT_MESSAGES",
        by: str = MAINTAINER,
    ) -> str:
        """Merges a pull request, and returns the base's new tip. Raises Conflict."""
        pull = self.pull(which)
        before = self.tips[pull.base]
        sha = self._landing(pull, before, method, by, squash_message)
        self.push(pull.base, sha, by)
        self._mark_merged(pull, before, sha, by)
        return sha

    def _landing(
        self,
        pull: Pull,
        onto: str,
        method: Method,
        by: str,
        squash_message: SquashMessage = "COMMIT_MESSAGES",
    ) -> str:
        if not pull.open:
            raise Refusal(405, f"Pull request #{pull.number} is closed")
        if method == "rebase":
            return self._rebase(pull.head, onto, by)
        tree = history.merge(self.store, onto, pull.head)
        if method == "squash":
            message = self._squash_message(pull, onto, squash_message)
            return self.write_commit(tree, [onto], message, pull.author, WEB_FLOW)
        source = f"{pull.fork or self.owner}/{pull.ref}"
        message = f"Merge pull request #{pull.number} from {source}\n\n{pull.title}"
        return self.write_commit(tree, [onto, pull.head], message, by, WEB_FLOW)

    def _squash_message(self, pull: Pull, onto: str, choice: SquashMessage) -> str:
        messages = [self.store.commits[sha].message for sha in self._own(pull.head, onto)]
        title, body = pull.title, pull.body if choice == "PR_BODY" else ""
        if choice == "COMMIT_MESSAGES" and len(messages) == 1:
            title, _, body = messages[0].partition("\n")
        elif choice == "COMMIT_MESSAGES":
            body = "\n\n".join(f"* {message}" for message in messages)
        return f"{title} (#{pull.number})\n\n{body.strip()}"

    def _own(self, head: str, onto: str) -> list[str]:
        """What the branch adds, without its merges."""
        commits = history.between(self.store, onto, head)
        return [sha for sha in commits if len(self.store.commits[sha].parents) == 1]

    def _rebase(self, head: str, onto: str, by: str) -> str:
        for sha in self._own(head, onto):
            old = self.store.commits[sha]
            tree = history.apply(self.store, onto, old.parents[0], sha)
            new = replace(old, tree=tree, parents=(onto,), committer=person(by))
            onto = self.store.add_commit(replace(new, at=self.site.clock()))
        return onto

    def _mark_merged(self, pull: Pull, before: str, after: str, by: str) -> None:
        pull.landed, pull.merged_by = history.between(self.store, before, after), by
        self._record(pull, "merged", by, after)
        self.close_issue(pull, by)
        if pull.base == self.default_branch:
            self._close_named(pull.body, by)

    def _announce_review(self, pull: Pull, review: Review, action: str, by: str) -> None:
        # Webhooks spell the state in lower case, and REST in upper case.
        shape = {**shapes.review(self, pull, review), "state": review.state.lower()}
        listed = shapes.listed_pull(self, pull)
        emit(self, "pull_request_review", by, action=action, review=shape, pull_request=listed)
