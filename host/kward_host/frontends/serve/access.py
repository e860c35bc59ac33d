"""Who may call: the token, and the names by which the server may be reached."""

from __future__ import annotations

import hmac
import ipaddress
import os
import re
import secrets
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.files import encoding_fault, locked, read_bytes, write_bytes
from kward_host.base.home import Home
from kward_host.base.network import is_loopback
from kward_host.frontends.serve.bodies import HttpError

TOKEN_VARIABLE = "KWARD_HOST_TOKEN"
CHALLENGE = {"www-authenticate": 'Bearer realm="kward-host"'}
_SHORTEST_TOKEN = 16
_ADDRESS = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::[0-9]*)?")


def find_token(given: str | None, home: Home | None, report: Report) -> str:
    if given is not None:
        return _checked(given, "The token")
    if TOKEN_VARIABLE in os.environ:
        return _checked(os.environ[TOKEN_VARIABLE], TOKEN_VARIABLE)
    if home is None:
        raise UsageError(f"With no home there is nowhere to keep a token. Pass one, or set {TOKEN_VARIABLE}.")
    path = home.own / "token"
    if read_bytes(path) is None:
        _make_token(path)
    report(Diagnostic(f"The token is in {path}.", level="notice"))
    return read_token(path, report)


def read_token(path: Path, report: Report) -> str:
    data = read_bytes(path)
    if data is None:
        raise HostError(f"The token file {path} does not exist.")
    fault = encoding_fault(data)
    if fault:
        raise HostError(f"{path}: {fault}")
    if path.stat().st_mode & 0o007:
        report(Diagnostic(f"Other users can open the token file {path}. Give it the mode 600."))
    return _checked(data.decode("utf-8-sig", errors="replace"), f"The token file {path}")


def _make_token(path: Path) -> None:
    with locked(path):
        if not path.exists():  # Another replica may have come first.
            write_bytes(path, f"{secrets.token_hex(32)}\n".encode())


def _checked(text: str, source: str) -> str:
    token = text.strip()
    if len(token) < _SHORTEST_TOKEN or not re.fullmatch(r"[A-Za-z0-9._~+/-]+=*", token):
        rule = f"one word of at least {_SHORTEST_TOKEN} letters, digits or -._~+/, without quotes"
        raise UsageError(f"{source} must be {rule}. This makes one: openssl rand -hex 32")
    return token


@lru_cache(64)
def host_name(address: str) -> str:
    """The name or number in a Host header. Empty if it has none."""
    found = _ADDRESS.fullmatch(address.lower())
    return (found[1] or found[2]) if found else ""


@lru_cache(64)
def _needs_no_permission(name: str) -> bool:
    """The check is against a stranger's name that was pointed at us, and a number cannot be that."""
    try:
        return is_loopback(name) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


class Access:
    """Checks each request's token, Host and Origin."""

    def __init__(self, token: str, allow_hosts: Iterable[str]) -> None:
        self._token = token.encode()
        self._names = set()
        for given in allow_hosts:
            name = host_name(given)
            if not name:
                raise UsageError(f"{given} is no host name. Give the name alone, as in policy.example.com.")
            self._names.add(name)

    def check_place(self, headers: Mapping[bytes, bytes]) -> None:
        """Keeps out the pages of other sites, which a user's browser would let reach us."""
        address, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        name = host_name(address)
        if name not in self._names and not _needs_no_permission(name):
            raise HttpError(403, "The Host header has a name that is not this server's. See --allow-host.", "Host")
        if origin is not None:
            site = origin.decode("latin-1").partition("://")[2]
            if site.lower() != address.lower() and host_name(site) not in self._names:
                raise HttpError(403, "The request comes from the page of another site. See --allow-host.", "Origin")

    def has_token(self, headers: Mapping[bytes, bytes]) -> bool:
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        return hmac.compare_digest(token.strip(), self._token) and scheme.lower() == b"bearer"
