"""A cursor over a Ruby pattern, and the escapes that stand for one character."""

import re

from .errors import PatternError, unsupported

MAX_DEPTH = 40

_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "e": "\x1b"}


class Scanner:
    """A position in a pattern's source, and the escapes that stand for one character."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0

    def sees(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.position)

    def skip(self, text: str) -> bool:
        found = self.source.startswith(text, self.position)
        if found:
            self.position += len(text)
        return found

    def scan(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.source, self.position)
        if found:
            self.position = found.end()
        return found

    def at_end(self) -> bool:
        return self.position == len(self.source)

    def take(self, complaint: str) -> str:
        if self.at_end():
            raise PatternError(complaint)
        self.position += 1
        return self.source[self.position - 1]

    def escaped_character(self) -> str:
        """Read what follows a backslash. A letter with no meaning stands for itself."""
        byte = self._byte()
        if byte is not None:
            return chr(byte) if byte < 0x80 else self._multibyte(byte)
        character = self.take("too short escape sequence")
        if character == "u":
            return self._code_point()
        if character in "cC":
            control = self.scan(r"([ -\[\]-~])" if character == "c" else r"-([ -\[\]-~])")
            if not control:
                raise unsupported("a control escape of anything but a plain ASCII character")
            return chr(ord(control[1]) & 0x1F)
        if character == "M":
            raise unsupported(r"the meta escape \M-")
        return _CONTROLS.get(character, character)

    def _byte(self) -> int | None:
        if self.skip("x"):
            digits = self.scan("[0-9a-fA-F]{1,2}")
            if not digits:
                raise PatternError("invalid hex escape")
            return int(digits[0], 16)
        digits = self.scan("[0-7]{1,3}")
        if digits:
            if int(digits[0], 8) > 0xFF:
                raise PatternError("invalid escape code")
            return int(digits[0], 8)
        return None

    def _multibyte(self, lead: int) -> str:
        encoded = [lead]
        for _ in range(1 + (lead >= 0xE0) + (lead >= 0xF0)):
            if self.skip("\\") and (byte := self._byte()) is not None:
                encoded.append(byte)
            else:
                break
        try:
            return bytes(encoded).decode()
        except UnicodeDecodeError:
            raise PatternError("invalid multibyte escape") from None

    def _code_point(self) -> str:
        digits = self.scan(r"([0-9a-fA-F]{4})|\{[ \t-\r]*([0-9a-fA-F]{1,6})[ \t-\r]*\}")
        if not digits:
            raise unsupported(r"a \u escape that is not exactly one code point")
        code = int(digits[1] or digits[2], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise PatternError("invalid Unicode range")
        return chr(code)


def deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise unsupported(f"nesting more than {MAX_DEPTH} deep")
    return depth + 1
