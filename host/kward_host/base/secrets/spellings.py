"""The ways in which programs print a value."""

from __future__ import annotations

import json
import re
from binascii import b2a_base64
from collections.abc import Iterator

_SHORTEST_PART = 8  # A shorter line, password or encoded value would turn up by chance.
_LONGEST_ESCAPED = 4096  # A longer value is a file, which is known by its lines.
_PASSWORD = re.compile(r"://[^\s/@:]*+:([^\s/]+)@")
_URL_SAFE = str.maketrans("+/", "-_")
_SCRIPT_SAFE = {ord(char): f"\\u{ord(char):04x}" for char in "<>&"}
_MARKUP = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord('"'): "&quot;"}


def spellings(secret: str) -> set[str]:
    """Of the secret, and of each part that gives it away alone."""
    found = set(_in_base64(secret))
    for part in {secret, *_parts(secret)}:
        once = {part} if _needs_no_escape(part) or len(part) > _LONGEST_ESCAPED else {*quoted(part), *_escaped(part)}
        for spelling in once:  # What one program prints, another often passes on in a string.
            found.update(quoted(spelling))
    return found - {""}


def quoted(value: str) -> tuple[str, ...]:
    """As it is, and inside a string of JSON, of Python's `repr` or of Ruby's `inspect`."""
    if value.isascii() and value.isprintable() and not any(sign in value for sign in "\"'\\#"):
        return (value,)
    in_json = json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1]
    in_python = repr(value)[1:-1], repr(value + '"')[1:-2]  # The rest of a string decides about `'`.
    in_ruby = re.sub(r"#(?=[{$@])", r"\\#", in_json[1]).replace("\\u001b", "\\e")
    return value, *in_json, *in_python, in_ruby


def _needs_no_escape(value: str) -> bool:
    return re.fullmatch(r"[A-Za-z0-9_.-]*", value) is not None


def _parts(secret: str) -> Iterator[str]:
    lines = (line.strip() for line in secret.splitlines())
    yield from (line for line in lines if len(line) >= _SHORTEST_PART and not line.startswith("-----"))
    for password in _PASSWORD.findall(secret):
        if len(password) >= _SHORTEST_PART and not (password.isalpha() and password.islower()):  # Not `postgres`.
            yield password
            yield re.sub("%([0-7][0-9A-Fa-f])", lambda code: chr(int(code[1], 16)), password)


def _escaped(value: str) -> Iterator[str]:
    in_json = json.dumps(value, ensure_ascii=False)[1:-1]
    yield json.dumps(value)[1:-1].replace("/", "\\/")  # PHP
    yield in_json.translate(_SCRIPT_SAFE)  # Go, Rails
    yield repr(_bytes(value))[2:-1]
    yield from (value.replace("'", quote) for quote in ("'\\''", "'\"'\"'", "''"))
    for special in (r'[$`"\\]', r"""[ !"$&'()*,;<>?[\\\]^`{|}]""", r"[^\w@%+=:,./-]", r"[^\w+:,./@-]"):
        yield re.sub(special, r"\\\g<0>", value)  # `export -p`, `printf %q`, and the quoting of libraries.
    for safe in ("~", "~/", "~!*'()", "*"):
        in_url = re.sub(f"[^A-Za-z0-9_.{safe}-]+", lambda run: "%" + _bytes(run[0]).hex("%").upper(), value)
        yield from (in_url, in_url.replace("%20", "+"), re.sub("%..", lambda code: code[0].lower(), in_url))
    yield from (value.translate(_MARKUP).replace("'", quote) for quote in ("'", "&#39;", "&#x27;"))


def _in_base64(secret: str) -> Iterator[str]:
    """For each place in a group of three bytes, the characters that do not depend on what stands around it."""
    data = _bytes(secret)
    for before in range(3) if len(data) >= _SHORTEST_PART else ():
        encoded = b2a_base64(bytes(before) + data, newline=False).decode()
        own = encoded[(before * 4 + 2) // 3 : (before + len(data)) * 4 // 3]
        yield from (own, own.translate(_URL_SAFE))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
