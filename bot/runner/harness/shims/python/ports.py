"""Ports that the project binds by number. Undone, a port stands for a free one in this process."""

from __future__ import annotations

import socket
from typing import Any

from .. import builtin
from .sites import Shim, here
from .wrapping import wrap

_private: dict[int, int] = {}  # by the port that each stands for
_name_of = socket.socket.getsockname


def _port(own: socket.socket, address: Any) -> int:
    is_internet = own.family in (socket.AF_INET, socket.AF_INET6)
    return address[1] if is_internet and isinstance(address, tuple) and len(address) > 1 else 0


def _at(address: tuple[Any, ...], port: int) -> tuple[Any, ...]:
    return (address[0], port, *address[2:])


def _bind(real: Any, own: socket.socket, address: Any) -> None:
    port = _port(own, address)
    site = here("port", str(port)) if port else None
    if site and site.note({"port": port}, name=str(port)).is_undone:
        real(own, _at(address, 0))
        _private[port] = _name_of(own)[1]
    else:
        real(own, address)


def _reach(real: Any, own: socket.socket, *arguments: Any) -> Any:
    *rest, address = arguments
    if (port := _port(own, address)) in _private:
        host = builtin._address(address[0])
        if host is not None and (host.is_loopback or host.is_unspecified):
            address = _at(address, _private[port])
    return real(own, *rest, address)


def _own_name(real: Any, own: socket.socket) -> Any:
    address = real(own)
    fixed = next((port for port, free in _private.items() if free == _port(own, address)), None)
    return _at(address, fixed) if fixed else address


def watch(shim: Shim) -> None:
    wrap(socket.socket, "bind", _bind)
    wrap(socket.socket, "getsockname", _own_name)
    for name in ("connect", "connect_ex", "sendto"):
        wrap(socket.socket, name, _reach)
