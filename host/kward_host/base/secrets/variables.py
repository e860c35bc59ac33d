"""Guess which environment variables hold a secret."""

from __future__ import annotations

import re
from collections.abc import Mapping

_SECRET_NAME = re.compile("token|secret|pass|key|cred|auth|cookie|dsn", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"://[^/@:]*+:[^/@]*+@")


def suggests_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def has_url_with_password(value: str) -> bool:
    return _URL_WITH_PASSWORD.search(value) is not None


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """The values that no log may hold."""
    return [value for name, value in env.items() if suggests_a_secret(name) or has_url_with_password(value)]
