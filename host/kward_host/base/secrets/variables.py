"""Guess which environment variables hold a secret."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

_SECRET_NAME = re.compile("token|secret|pass|key|cred|auth|cookie|dsn", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"://[^/@:]*+:[^/@]*+@")
_ENDS_AS_A_SECRET = re.compile(
    r"(?:token|secret|pass(?:word|wd|phrase)?|_pwd|key|_pat|credentials?|auth|cookie|dsn)"
    r"(?:_base|_?[0-9]+)?\Z",
    re.IGNORECASE,
)
_SHORTEST_INHERITED = 8


def suggests_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def has_url_with_password(value: str) -> bool:
    return _URL_WITH_PASSWORD.search(value) is not None


def secrets_in(env: Mapping[str, str]) -> list[str]:
    """The values that no log may hold."""
    return [value for name, value in env.items() if suggests_a_secret(name) or has_url_with_password(value)]


def inherited_secrets(env: Mapping[str, str]) -> list[str]:
    """As `secrets_in`, for a whole environment. That has look-alikes, such as `GIT_AUTHOR_NAME` and a key's path."""
    return [
        value
        for name, value in env.items()
        if len(value) >= _SHORTEST_INHERITED
        and (has_url_with_password(value) or (_ENDS_AS_A_SECRET.search(name) and not _is_a_path(value)))
    ]


def _is_a_path(value: str) -> bool:
    """A key in base64 may begin with a slash too."""
    return value.startswith(("~/", "./")) or (value.startswith("/") and os.path.isdir("/" + value.split("/")[1]))
