"""How a table is written, and how a verdict is shortened to fit in one."""

import pytest


def table(columns, rows):
    """Runs a test once for each row. `rows` maps what a row shows to its values."""
    return pytest.mark.parametrize(columns.split(), rows.values(), ids=list(rows))


def outcome(verdict):
    """The conclusion and each suspect's state, such as `failure: red, owned`."""
    states = [suspect.state for suspect in verdict.suspects]
    states += ["unconfirmed"] * len(verdict.unconfirmed)
    return f"{verdict.conclusion or 'waiting'}: {', '.join(states)}".removesuffix(": ")


def codes(reasons):
    """Their codes, with spaces between. A lease's problems stand for the reason that holds them."""
    found = []
    for reason in reasons:
        if reason.code == "lease-invalid":
            found += reason.details["problems"]
        else:
            found.append(reason.details.get("problem", reason))
    return " ".join(one.code for one in found)


def why(verdict):
    """The reasons of all its suspects."""
    return codes(reason for suspect in verdict.suspects for reason in suspect.reasons)
