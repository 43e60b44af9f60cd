"""A command's one reply, however often the command is handled."""

from handlers.records import Answer
from handlers.warden import Warden

MARKER = "<!-- flakewarden reply"


def is_answered(warden: Warden, number: int, key: str) -> bool:
    answer = warden.answers.get(key)
    if answer is None or answer.sent:
        return answer is not None
    comments = warden.remote.comments(number)
    return any(one.ours and one.body.endswith(_marker(key)) for one in comments)


def answer(warden: Warden, number: int, key: str, reply: str) -> None:
    warden.answers.put(Answer(key, sent=False))
    warden.remote.comment(number, f"{reply}\n\n{_marker(key)}")
    warden.answers.put(Answer(key, sent=True))


def _marker(key: str) -> str:
    return f"{MARKER} {key} -->"
