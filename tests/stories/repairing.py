"""Steps that the stories of `/flake fix` share."""

from tests.stories.runner import Runner


def ask(story, where=None, words=""):
    """Gives the command, and returns where, with the runner that has taken its job."""
    where = where or story.issue()
    assert story.comment(where, f"/flake fix total {words}".strip()) is None
    return where, Runner(story).claim()


def proven(story, where=None, **repair):
    where, runner = ask(story, where)
    runner.repaired(**repair)
    Runner(story).claim().finish()
    story.ci(pull := story.repo.pulls[-1])
    return pull


def replies(story, where):
    return [one.body for one in where.comments if one.author == story.hub.bot]


def branches(story):
    return [name for name in story.repo.tips if name.startswith("flakewarden/fix")]


def ended(story, where):
    """The one reply of a repair that has left nothing behind."""
    [reply] = replies(story, where)
    assert branches(story) == []
    assert not any(pull.author == story.hub.bot for pull in story.repo.pulls)
    return reply
