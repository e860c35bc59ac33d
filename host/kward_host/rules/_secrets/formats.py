"""Reads the secret values out of one file. The parsers are imported when a file needs them."""

from __future__ import annotations

import base64
import codecs
import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from kward_host.rules._secrets.places import is_dotenv, start_of
from kward_host.rules._secrets.values import secrets_of

Pairs = Iterator[tuple[str, str]]

LARGEST_FILE = 16 * 1024 * 1024
_LARGEST_PARSED = 256 * 1024  # A larger file is read by lines, which is quicker.
_MOST_VALUES = 5000
_KEY_STORES = (".p12", ".pfx", ".jks", ".keystore")  # They hold no text that a result could repeat.
_SETTING = re.compile(r"""(?<![\w.-])([\w.-]{1,100}+)["']?[ \t]*+[=:][ \t]*+(?!//)("[^"\n]*+"|'[^'\n]*+'|\S++)""")
_WHOLE_LINE = re.compile(r"\s*+([\w.-]{1,100}+)\s*+=\s*+([^\"'\s].*)")
_TAG = re.compile(r'<(\w{1,40})>([^<]++)<|key="(\w{1,40})" value="([^"]*+)"')
_NETRC = re.compile(r'\b(password)\s+("[^"]*"|\S+)')
_KEY_BODY = re.compile(r"[A-Za-z0-9+/=]{20,}")
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\ufffd]+")


class TooLarge(Exception):
    """A secret file whose values cannot all be known. Its text is the path."""


def values_in(path: str) -> dict[str, str]:
    """Each secret value, with its name. Raises TooLarge."""
    if path.lower().endswith(_KEY_STORES):
        return {}
    data = start_of(path, LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise TooLarge(path)
    found: dict[str, str] = {}
    for value, name in _secrets(os.path.basename(path), _text(data)):
        found.setdefault(value, re.sub(r"[^\w.-]+", "_", name)[-60:])
        if len(found) > _MOST_VALUES:
            raise TooLarge(path)
    return found


def _text(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    # In pieces, so that other threads get their turn.
    pieces = range(0, len(text), _LARGEST_PARSED)
    return "".join(_NOT_TEXT.sub("\n", text[start : start + _LARGEST_PARSED]) for start in pieces)


def _secrets(file: str, text: str) -> Pairs:
    if text.lstrip().startswith(("-----BEGIN", "Bag Attributes", "PuTTY-")) and not is_dotenv(file):
        yield from _private_key(file, text)
        return
    is_all_keys = file == "api_keys.json"
    for name, value in _settings(file, text):
        yield from ((secret, name) for secret in secrets_of(f"{name}_key" if is_all_keys else name, value))
        if name.lower().lstrip("_") == "auth":  # Docker and npm keep `user:password` in base64.
            with suppress(ValueError):
                password = base64.b64decode(value).decode().partition(":")[2]
                yield from ((secret, name) for secret in secrets_of("password", password))


def _private_key(file: str, text: str) -> Pairs:
    """Line by line, since a search prints a line without the header that would give it away."""
    is_private = False
    for line in map(str.strip, io.StringIO(text)):
        if line.startswith(("-----", "Private-Lines")):
            is_private = "PRIVATE" in line.upper()
        elif is_private and _KEY_BODY.fullmatch(line):
            yield line, file


def _settings(file: str, text: str) -> Pairs:
    if file.endswith("netrc"):
        return ((name, value.strip('"')) for name, value in _NETRC.findall(text))
    if file.endswith("pgpass"):
        return (("password", re.sub(r"\\(.)", r"\1", line.split(":", 4)[-1])) for line in io.StringIO(text))
    if len(text) <= _LARGEST_PARSED:
        with suppress(ValueError, RecursionError):  # What its parser refuses is still read by lines.
            if is_dotenv(file):
                return iter(list(_dotenv(text)))
            if file.endswith(".json") or text.lstrip().startswith("{"):
                return iter(list(_leaves(file, json.loads(text))))
            if file.endswith(".toml"):
                import tomllib

                return iter(list(_leaves(file, tomllib.loads(text))))
            if file.endswith((".yml", ".yaml")) or re.match(r"---|apiVersion:", text):
                return iter(list(_yaml(text)))
    if re.fullmatch(r"[^\s=:<]+=*", text.strip()):  # The file is one token.
        return iter([(file if re.search("key$|token$", file) else "token", text)])
    return _lines(text)


def _dotenv(text: str) -> Pairs:
    from dotenv.parser import parse_stream  # `dotenv_values` would drop a value that a later line overrides.

    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            yield binding.key, binding.value
        else:  # A key that is commented out may still work.
            yield from _lines(binding.original.string)


def _leaves(name: str, value: object) -> Pairs:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(str(key), item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(name, item)
    elif isinstance(value, str):
        yield name, value


def _yaml(text: str) -> Pairs:
    """By its tokens, so that no alias is expanded and no tag is obeyed."""
    import yaml

    name, is_key = "", False
    try:
        for token in yaml.scan(text):
            if isinstance(token, yaml.KeyToken | yaml.ValueToken):
                is_key = isinstance(token, yaml.KeyToken)
            elif isinstance(token, yaml.ScalarToken) and is_key:
                name = token.value
            elif isinstance(token, yaml.ScalarToken):
                yield name, token.value
    except yaml.YAMLError:
        raise ValueError from None


def _lines(text: str) -> Pairs:
    """INI, npmrc, properties, XML, lists of URLs, and whatever is damaged."""
    for line in io.StringIO(text):
        if "://" in line:
            yield from (("password_url", word.strip("\"',")) for word in line.split() if "://" in word and "@" in word)
        if "=" in line or ":" in line:
            yield from ((name, value.strip("\"'")) for name, value in _SETTING.findall(line))
            if whole := _WHOLE_LINE.match(line):
                yield whole[1], whole[2]
        if "<" in line:
            yield from ((tag or key, inner or value) for tag, inner, key, value in _TAG.findall(line))
