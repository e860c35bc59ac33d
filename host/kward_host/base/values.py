"""The one rule for values that cross between the caller, plugins and files: JSON's types, in valid Unicode."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, time
from enum import Enum
from itertools import chain, filterfalse
from typing import Any, NoReturn

from kward_host.base.limits import EVENT_BYTES, MIB, NESTING

_FEW = 8
_ITEM_BYTES = 2  # Even an empty item takes room, so that a flood of them meets the limit too.
_DIGITS = 4300  # Python reads and writes no longer integer in JSON.
_TOO_MANY_DIGITS = 10**_DIGITS


def _refuse(*_args: object, **_options: object) -> NoReturn:
    raise TypeError("this value is frozen; change a copy (copy.deepcopy), or return ctx.modify(...)")


class FrozenDict(dict[str, Any]):
    """A dict that refuses changes, so that one hook cannot alter what the next sees."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class FrozenList(list[Any]):
    """A list that refuses changes."""

    __slots__ = ()
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


EMPTY = FrozenDict()


def freeze(value: Any) -> Any:
    """A read-only copy in JSON's types. Raises ValueError for what cannot be sent."""
    return _Copier().copy(value, 0)


class _Copier:
    __slots__ = ("size",)

    def __init__(self) -> None:
        self.size = 0

    def copy(self, value: Any, depth: int) -> Any:
        if isinstance(value, dict):
            return self.mapping(value, depth + 1)
        kind = type(value)
        if kind is str:
            return self.text(value)
        if value is None or kind is bool:
            return value
        if kind is int:
            return self.integer(value)
        if kind is float:
            if not math.isfinite(value):
                raise ValueError(f"{value} is not a JSON number")
            return value
        if isinstance(value, (list, tuple)):
            return self.sequence(value, depth + 1)
        return self.copy(_convert(value), depth)

    def sequence(self, value: Sequence[Any], depth: int) -> FrozenList:
        self.count(len(value) * _ITEM_BYTES, depth)
        if len(value) > _FEW and (size := _size_of_text_rows(value)) is not None:
            self.count(size, depth + 1)
            return FrozenList(map(FrozenDict, value))
        return FrozenList([self.copy(item, depth) for item in value])

    def mapping(self, value: dict[Any, Any], depth: int) -> FrozenDict:
        # Most fields are plain ASCII text or small numbers, which need no copy and no call.
        size = 0
        copy = FrozenDict(value)
        for key, item in value.items():
            if type(key) is not str or not key.isascii():
                return self.mapping_with_odd_keys(value, depth)
            if type(item) is str and item.isascii():
                size += len(key) + len(item) + _ITEM_BYTES
            elif type(item) is int and 0 <= item < 2**63:
                size += len(key) + _ITEM_BYTES
            else:
                self.count(len(key) + _ITEM_BYTES, depth)
                dict.__setitem__(copy, key, self.copy(item, depth))
        self.count(size, depth)
        return copy

    def mapping_with_odd_keys(self, value: dict[Any, Any], depth: int) -> FrozenDict:
        self.count(len(value) * _ITEM_BYTES, depth)
        return FrozenDict({to_text(self.copy(key, depth)): self.copy(item, depth) for key, item in value.items()})

    def integer(self, value: int) -> int:
        if value.bit_length() > 64:
            if abs(value) >= _TOO_MANY_DIGITS:
                raise ValueError(f"an integer has more than {_DIGITS} digits; pass it as text")
            self.count(value.bit_length() // 3, 0)
        return value

    def text(self, value: str) -> str:
        value = valid_text(value)
        self.count(len(value) if value.isascii() else len(value.encode()), 0)
        return value

    def count(self, size: int, depth: int) -> None:
        self.size += size
        if self.size > EVENT_BYTES:
            raise ValueError(f"it is larger than the limit of {EVENT_BYTES // MIB} MiB")
        if depth > NESTING:
            raise ValueError(f"it has a cycle, or is nested deeper than the limit of {NESTING}")


def _size_of_text_rows(rows: Sequence[Any]) -> int | None:
    """A transcript is mostly flat objects of text, which built-ins can check with no Python step for each."""
    try:
        texts = [*chain.from_iterable(map(dict.values, rows)), *chain.from_iterable(rows)]
        wide = [*filterfalse(str.isascii, texts)]
        size = sum(map(len, texts)) + len(texts) // 2 * _ITEM_BYTES
        return size if size > EVENT_BYTES else size + sum(map(len, map(str.encode, wide))) - sum(map(len, wide))
    except (TypeError, UnicodeEncodeError):
        return None


def _convert(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, date | time):
        return value.isoformat()
    from decimal import Decimal
    from uuid import UUID

    if isinstance(value, UUID | Decimal):
        return str(value)
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(mode="json")
    raise ValueError(f"a value of type {type(value).__name__} is not JSON; pass text, a number, a list or a dict")


def thaw(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: thaw(item) for key, item in value.items()}
    return [thaw(item) for item in value] if isinstance(value, list) else value


def valid_text(text: str) -> str:
    """Replace each lone surrogate with U+FFFD."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def to_text(value: Any) -> str:
    """A value as Ruby's `to_s` gives it."""
    if isinstance(value, str):
        return valid_text(value)
    return "" if value is None else _inspect(value)


def _inspect(value: Any) -> str:
    if value is None:
        return "nil"
    if isinstance(value, bool | str):
        return valid_text(json.dumps(value, ensure_ascii=False))
    if isinstance(value, float):
        return re.sub(r"^(-?\d)e", r"\1.0e", repr(value))
    if isinstance(value, list):
        return f"[{', '.join(map(_inspect, value))}]"
    return valid_text(str(value))


def to_integer(value: Any) -> int:
    """A value as Ruby's `to_i` gives it."""
    if isinstance(value, str):
        digits = re.match(r"\s*[-+]?[0-9]+(_[0-9]+)*", value[:200])
        return int(digits[0]) if digits else 0
    if isinstance(value, bool) or not isinstance(value, int | float | None):
        raise ValueError(f"must be a number, not {to_text(value)}")
    return int(value or 0)


def to_list(value: Any) -> list[Any]:
    """A value as Ruby's `Array()` gives it."""
    return value if isinstance(value, list) else [] if value is None else [value]
