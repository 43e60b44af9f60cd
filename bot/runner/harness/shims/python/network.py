"""Lines whose connection the shim refuses. Undone, one to this machine is let through."""

from __future__ import annotations

import sys
from typing import Any

from .. import builtin
from .sites import Shim, here


def watch(shim: Shim) -> None:
    audits: list[Any] = []
    add, vars(sys)["addaudithook"] = sys.addaudithook, audits.append
    shim.install()
    vars(sys)["addaudithook"] = add

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        try:
            audits[0](event, arguments)
        except OSError as refusal:
            if not (site := here("network")):
                raise
            host = arguments[1][0] if event == "socket.connect" else arguments[0]
            address = builtin._address(host)
            is_local = address is not None and (address.is_loopback or address.is_unspecified)
            site.note({"host": str(host)}, is_local=is_local)
            if not (is_local and site.is_undone):
                *code, reason = refusal.args
                raise type(refusal)(*code, f"{reason} [{site.told['id']}]") from None

    add(audit)
