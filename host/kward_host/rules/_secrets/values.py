"""Tells a secret value from an ordinary one, whose mask would only garble results."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"""\w*(?:secrets?|token|password|passwd|passphrase|apikey)|(?:access|private|secret|master|auth)?keys?
    |pass|pwd?|pat|creds?|credentials?|auth|authorization|bearer|cookie|salt|pepper|jwt""",
    re.VERBOSE,
)
# A name that ends so tells something about a secret, and does not hold one.
_ABOUT = re.compile(
    r"""id|ids|file|path|dir|sock|name|user|username|email|host|domain|port|region|type|mode|method|provider|header
    |prefix|algorithm|scopes?|issuer|audience|ttl|expiry|expires|expiration|at|in|timeout|length|seconds|ms|enabled
    |version|helper|store|backend|command|arn|fingerprint|sha|commit|hash|url|uri|endpoint""",
    re.VERBOSE,
)
_ORDINARY = re.compile(
    r"""[a-z]{1,10}|[A-Z][a-z]{1,9}|[A-Z]{1,10}|[\d.]+(?:ms|[smhd])|[\d.:]{1,7}|\d+(?:\.\d+){3}(?::\d+)?|(.)\1*
    |(?i:development|production|(?:my|test|dev|dummy|fake|example|local|root|admin)?[_-]?(?:api[_-]?)?
        (?:secret|password|token|key)(?:[_-]?key)?|(?:your|change|replace|insert)[a-z_ -]*|placeholder)
    |<[^<>]*>|\$\{\w+\}|\$[A-Z_]+|\$\(.*\)|\[secret\ .*\]""",
    re.VERBOSE,
)
_PATH = re.compile(r"(?:~|\.{0,2})/[\w./ -]*")
_URL = re.compile(r"(?<![\w+:.-])[\w+:.-]{1,40}://(?:([^/\s:@]*+)(?::([^\s/]*|[^\s@]*))?@)?([^/?\s]*+)(\S*)")
_PARAMETER = re.compile(r"(?:^|[?&; ])(\w{1,40})=([^&;\s]+)")
_RUN = re.compile(r"[A-Za-z0-9+]{16,}")
_SHORTEST = 6
_LONGEST = 4096


def secrets_of(name: str, value: str, *, by_looks: bool = True) -> Iterator[str]:
    """The value, or its parts, that are secret. With `by_looks`, a random text is secret under any name."""
    value = value.strip()
    if len(value) < _SHORTEST:
        return
    if len(value) > _LONGEST:
        for start in range(0, len(value), _LONGEST):
            yield from secrets_of(name, value[start : start + _LONGEST], by_looks=by_looks)
        return
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    is_named = any(map(_SECRET_WORD.fullmatch, words)) and name != "PWD"
    if "=" in value:  # As in a connection string, or a URL's query.
        for key, part in _PARAMETER.findall(value):
            yield from secrets_of(key, part, by_looks=False)
    if url := _URL.search(value):
        yield from _in_url(url, is_named or "webhook" in words or "dsn" in words or by_looks)
        if url.start() == 0:
            return
    if _ABOUT.fullmatch(words[-1]) or ({"public", "publishable"} & set(words) and "secret" not in words):
        return
    if (is_named and not _is_ordinary(value)) or (by_looks and " " not in value and _looks_random(value)):
        yield value
        if "\n" in value:  # A search prints one line of it.
            yield from filter(_looks_random, value.split())


def _in_url(url: re.Match[str], may_have_a_key: bool) -> Iterator[str]:
    user, password, _, rest = url.groups("")
    if not _is_ordinary(password):
        yield from (password, unquote(password))
    if not password and _looks_random(user):
        yield user
    if may_have_a_key:  # A webhook's is the last part of its path.
        yield from filter(_looks_random, rest.partition("?")[0].split("/")[-1:])


def _is_ordinary(value: str) -> bool:
    return len(value) < _SHORTEST or _ORDINARY.fullmatch(value) is not None or _is_path(value)


def _is_path(value: str) -> bool:
    """A key in base64 may start with a slash too."""
    return _PATH.fullmatch(value) is not None and ("." in value or value.islower() or os.path.exists(value))


def _looks_random(value: str) -> bool:
    runs = _RUN.findall(value)
    return any(not run.isalpha() and not run.isdecimal() for run in runs) and not _is_path(value)
