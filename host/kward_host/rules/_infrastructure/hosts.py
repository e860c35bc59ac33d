"""Tells an address of this machine from any other."""

from __future__ import annotations

import re

_HOST = re.compile(r"(?:[a-z]+://)?(?:[^/@\s]*@)?(\[[^\]]*\]|[^/:?#\s]*)", re.IGNORECASE)
_THIS_MACHINE = re.compile(r"|(?:.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\]|host\.docker\.internal|.*\.test")


def host_of(address: str) -> str:
    found = _HOST.match(address)
    return found[1].lower() if found else ""


def is_this_machine(address: str) -> bool:
    return _THIS_MACHINE.fullmatch(host_of(address)) is not None
