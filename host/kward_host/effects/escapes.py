"""The backslash escapes of `$'...'`, `echo -e` and `printf`, which most languages' string literals share."""

import re

from kward_host.effects.unknown import disarmed

_ESCAPE = re.compile(
    r"""\\(?:x([0-9A-Fa-f]{1,2})|(u[0-9A-Fa-f]{1,4}|U[0-9A-Fa-f]{1,8})|(0?[0-7]{1,3})|([abefnrtv\\'"]))"""
)
_LETTERS = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))


def decode_escapes(text: str) -> str:
    return _ESCAPE.sub(_decode, text)


def _decode(escape: re.Match[str]) -> str:
    byte, code_point, octal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    code = int(octal, 8) if octal else int(byte or code_point[1:], 16)
    return "?" if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF else disarmed(chr(code))
