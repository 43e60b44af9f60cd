"""Gives each command one reply, however often the command is handled."""

from flakewarden.handlers.ports.records import CommandReply
from flakewarden.handlers.warden import Warden

MARKER = "<!-- flakewarden reply"


def is_answered(warden: Warden, number: int, key: str) -> bool:
    """Whether the command has its reply. GitHub is asked only if a write may have been lost."""
    answer = warden.replies.get(key)
    if answer is None or answer.sent:
        return answer is not None
    comments = warden.remote.comments(number)
    return any(one.ours and one.body.endswith(_marker(key)) for one in comments)


def answer(warden: Warden, number: int, key: str, reply: str) -> None:
    warden.replies.put(CommandReply(key, sent=False))
    warden.remote.comment(number, f"{reply}\n\n{_marker(key)}")
    warden.replies.put(CommandReply(key, sent=True))


def _marker(key: str) -> str:
    return f"{MARKER} {key} -->"
