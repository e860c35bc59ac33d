"""Take known secrets out of a recorded call."""

from __future__ import annotations

import re
import string
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from kward_host.pipeline.recording.call import RecordedCall

T = TypeVar("T")

_SHORTEST_SECRET = 4  # A shorter one is in too many ordinary words.
_TOKEN = re.compile(r"""((?i:Bearer)\s++|\bsk-|\bgh[pousr]_|\bgithub_pat_|\bxox[abprs]-|\bAKIA)([^\s"']{8,}+)""")
_OUR_OWN = ("id", "event", "hook", "decision", "root", "cwd")  # Fields that hold no text of a caller's or a hook's.
_FILLER = str.maketrans(string.ascii_letters + string.digits, "x" * 26 + "X" * 26 + "0" * 10)


def masked_call(call: RecordedCall, secrets: Collection[str]) -> RecordedCall:
    masked = mask(call, secrets)
    return call if masked == call else replace(masked, is_masked=True)


def mask(value: T, secrets: Collection[str]) -> T:
    """A secret keeps its length and shape, so that a guard which looks for tokens still finds one."""
    masked: T = _mask(value, [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET])
    return masked


def _mask(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, str):
        return _mask_text(value, secrets)
    if isinstance(value, Mapping):
        return {_mask_text(key, secrets): _mask(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask(item, secrets) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        names = (each.name for each in fields(value) if each.name not in _OUR_OWN)
        return replace(value, **{name: _mask(getattr(value, name), secrets) for name in names})
    return value


def _mask_text(text: str, secrets: Collection[str]) -> str:
    """Every span is found in the original, so secrets that overlap cannot hide each other."""
    spans = [found.span(2) for found in _TOKEN.finditer(text)]
    for secret in secrets:
        if secret in text:
            spans += [found.span() for found in re.finditer(re.escape(secret), text)]
    parts, at = [], 0
    for start, end in sorted(spans):
        start = max(start, at)
        parts += [text[at:start], re.sub(r"[^\0-\x7f]", "x", text[start:end]).translate(_FILLER)]
        at = max(at, end)
    return "".join([*parts, text[at:]])
