"""The secrets that open hosts know of, and the masking of what the host itself says."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache

from kward_host.base.secrets.masker import REDACTED, Masker, replaced
from kward_host.base.secrets.variables import inherited_secrets

_SHORTEST_SHOWN = 6  # A shorter value turns up by chance in words and ids, which the reader needs.
# Hosts in one process share its stderr, and an error does not know its host. So what is said hides the secrets of all.
_open: dict[int, set[str]] = {}


def open_secrets() -> set[str]:
    """A host's own set, to which anything may add until `close_secrets`."""
    secrets = set(inherited_secrets(os.environ))
    _open[id(secrets)] = secrets
    return secrets


def close_secrets(secrets: set[str]) -> None:
    _open.pop(id(secrets), None)


def hide_secrets(values: Iterable[str]) -> None:
    """Keep these values out of all that the running host writes or says, until it closes. Any thread may call this."""
    given = {values} if isinstance(values, str) else set(values)
    if not all(isinstance(value, str) for value in given):
        raise TypeError("hide_secrets takes strings")
    for secrets in list(_open.values()):
        secrets.update(given)


def masker_for(secrets: Iterable[str], shortest: int = 1) -> Masker:
    return _masker(frozenset(secrets), shortest)


def known_masker() -> Masker:
    sets = list(_open.values()) or [set(inherited_secrets(os.environ))]
    return masker_for(frozenset[str]().union(*sets), _SHORTEST_SHOWN)


def redacted(text: str) -> str:
    """For an error, a diagnostic or a line of a log."""
    return replaced(text, known_masker().find(text), lambda _: REDACTED)


@lru_cache(8)
def _masker(secrets: frozenset[str], shortest: int) -> Masker:
    return Masker({secret: "value" for secret in secrets if len(secret) >= shortest})
