"""Which storage server the user has named. Its URL may hold a password, so no message quotes it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from kward_host.base.config import Document, Settings
from kward_host.base.errors import HostError

STORAGE_VARIABLE = "KWARD_HOST_STORAGE"
_SCHEMES = {"redis": "redis", "rediss": "rediss", "valkey": "redis", "valkeys": "rediss", "unix": "unix"}
# The client takes many more, and some would undo our timeouts or send a write twice.
_OPTIONS = ("db", "username", "password")
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_FORM = (
    "must be the URL of a Redis or Valkey server, as in redis://HOST:6379/0, rediss://HOST or unix:///PATH. "
    "In a password, write / as %2F, ? as %3F and # as %23."
)


@dataclass(frozen=True)
class Address:
    """A checked URL."""

    name: str  # For messages.
    url: str = field(repr=False)  # As redis-py reads it.
    passwords: frozenset[str] = field(repr=False)


def named_address(config: Document, settings: Settings) -> Address | None:
    """Raises HostError. The config wins, since a project can set variables for the agent that starts us."""
    try:
        url = settings.storage or os.environ.get(STORAGE_VARIABLE)
        return None if url is None else _read(url.strip())
    except ValueError as error:
        if settings.storage:
            raise HostError(str(config.fault(f"kward_host.storage {error}", "kward_host", "storage"))) from None
        raise HostError(f"{STORAGE_VARIABLE} {error} To keep storage in files, unset it.") from None


def _read(url: str) -> Address:
    try:
        parts = urlsplit(url)
        scheme, port = _SCHEMES[parts.scheme], parts.port
        options = dict(parse_qsl(parts.query, keep_blank_values=True))
    except (KeyError, ValueError):
        raise ValueError(_FORM) from None
    if scheme == "unix":
        has_place = not parts.hostname and parts.path.startswith("/")
    else:  # The client would take a path that is no number for database 0.
        has_place = bool(parts.hostname and port != 0 and re.fullmatch("/?[0-9]*", parts.path))
    if not has_place or "://" not in url or "#" in url or not re.fullmatch("[0-9]+", options.get("db", "0")):
        raise ValueError(_FORM)
    known = (*_OPTIONS, *(_TLS_OPTIONS if scheme == "rediss" else ()))
    if options.keys() - known:
        raise ValueError(f"has an option that is not known. After the ?, this URL may have: {', '.join(known)}.")
    passwords = {parts.password or "", unquote(parts.password or ""), options.get("password", "")} - {""}
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return Address(name, scheme + url[len(parts.scheme) :], frozenset(passwords))
