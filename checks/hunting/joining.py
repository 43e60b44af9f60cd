"""From what was found in each suite to one answer that is fit to leave the process."""

from collections.abc import Sequence

from flakewarden.checks.hunting.model import Failed, Hunt
from flakewarden.checks.redaction import Redactor

_SUMMED = ("tests", "executions")
_LISTS = ("screened", "flakes", "broken", "unconfirmed", "need_services")
_SAID_CHARS = 200


def joined(start: Hunt, parts: Sequence[tuple[str, Hunt]]) -> Hunt:
    """The labelled parts as one hunt. A suite that could not run ends it only if none ran."""
    if len(parts) < 2:
        return parts[0][1] if parts else start
    hunts = [hunt for _, hunt in parts]
    ran = [hunt for hunt in hunts if hunt.ended == "finished"]
    ending = next((hunt for hunt in hunts if hunt.ended == "cancelled"), (ran or hunts)[0])
    fields = {name: sum(getattr(hunt, name) for hunt in hunts) for name in _SUMMED}
    lists = {name: tuple(one for h in hunts for one in getattr(h, name)) for name in _LISTS}
    lists["unable"] = tuple(f"{label}: {one}" for label, hunt in parts for one in hunt.unable)
    lists["untried"] = tuple(
        f"{label}: {one}"
        for label, hunt in parts
        for one in (*hunt.untried, *[_ending(hunt)] * (hunt.ended != "finished"))
    )
    late = {"out_of_time": any(hunt.out_of_time for hunt in hunts)}
    return ending.model_copy(update={"suite": start.suite, **fields, **lists, **late})


def _ending(hunt: Hunt) -> str:
    said = hunt.output.strip().rpartition("\n")[2][:_SAID_CHARS]
    return f"{hunt.detail} ({said})" if said else hunt.detail


def redacted(hunt: Hunt, redactor: Redactor) -> Hunt:
    """The hunt with its secrets masked. In its flakes, and in what tests said, they are already."""

    def hidden(tests: Sequence[Failed]) -> tuple[Failed, ...]:
        return tuple(
            Failed(
                test=redactor.redact_name(one.test),
                how=one.how,
                said=one.said.partition("\n")[0][:_SAID_CHARS],
            )
            for one in tests
        )

    return hunt.model_copy(
        update={
            "screened": tuple(map(redactor.redact_name, hunt.screened)),
            "broken": hidden(hunt.broken),
            "unconfirmed": hidden(hunt.unconfirmed),
            "need_services": hidden(hunt.need_services),
            "untried": tuple(map(redactor.redact, hunt.untried)),
        }
    )
