"""Read the fields that hook entries of every dialect share. Each raises ValueError, with the field's name."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

from kward_host.base.config import unread_keys
from kward_host.base.values import to_text

Fields = Mapping[str, Any]

# JSON has no comments, so people and editors write these. They make no difference in any dialect.
REMARK_KEYS = ("$schema", "$comment", "_comment", "comment", "//", "description")


def unknown_keys(fields: Fields, known: Collection[str], owner: str = "its") -> list[str]:
    """A sentence for each key that is neither `known` nor a remark."""
    unread = unread_keys(fields, known)
    return [f"{owner} key {key} is not read.{hint}" for key, hint in unread.items() if key not in REMARK_KEYS]


def text_in(fields: Fields, key: str) -> str:
    """A required text that is not blank."""
    value = fields.get(key)
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f'it needs "{key}", as text.')
    return value


def optional_text_in(fields: Fields, key: str) -> str | None:
    """None if it is missing or empty."""
    return None if fields.get(key) in (None, "") else text_in(fields, key)


def args_in(fields: Fields) -> tuple[str, ...]:
    """A command's `args`, which may be missing."""
    args = [] if fields.get("args") is None else fields["args"]
    if not (isinstance(args, list) and all(isinstance(word, str) and "\0" not in word for word in args)):
        raise ValueError('its "args" must be a list of texts, one for each argument.')
    return tuple(args)


def object_in(fields: Fields, key: str) -> Fields:
    """Empty if it is missing."""
    given = fields.get(key) or {}
    if not isinstance(given, dict):
        raise ValueError(f"its {key} must be an object of names and values.")
    return given


def url_in(fields: Fields) -> str:
    """An HTTP or HTTPS `url`."""
    url = to_text(fields.get("url"))
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("it needs a valid url that starts with http:// or https://.")
    return url


def env_in(fields: Fields) -> dict[str, str]:
    """The variables under `env`, as texts."""
    return _texts(fields, "env", r"[^=\0]+", r"[^\0]*")


def headers_in(fields: Fields) -> dict[str, str]:
    """The HTTP `headers`, as texts."""
    return _texts(fields, "headers", r"[!#-'*+.^_`|~0-9A-Za-z-]+", r"[\t -~]*")


def _texts(fields: Fields, key: str, name_rule: str, value_rule: str) -> dict[str, str]:
    texts = {name: to_text(value) for name, value in object_in(fields, key).items()}
    for name, value in texts.items():
        if not (re.fullmatch(name_rule, name) and re.fullmatch(value_rule, value)):
            raise ValueError(f"in its {key}, {name!r} or its value has a character that is not allowed there.")
    return texts
