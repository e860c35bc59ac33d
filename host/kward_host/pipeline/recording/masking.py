"""Take known secrets out of a recorded call."""

from __future__ import annotations

import re
import string
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from kward_host.base.secrets.finding import Finding
from kward_host.base.secrets.known import masker_for
from kward_host.base.secrets.masker import Masker, replaced
from kward_host.pipeline.recording.call import RecordedCall

T = TypeVar("T")

_SHORTEST_SECRET = 4  # A shorter one is in too many ordinary words.
_OUR_OWN = ("id", "event", "hook", "decision", "root", "cwd")  # Fields that hold no text of a caller's or a hook's.
_FILLER = str.maketrans(string.ascii_letters + string.digits, "x" * 26 + "X" * 26 + "0" * 10)


def masked_call(call: RecordedCall, secrets: Collection[str]) -> RecordedCall:
    masked = mask(call, secrets)
    return call if masked == call else replace(masked, is_masked=True)


def mask(value: T, secrets: Collection[str]) -> T:
    """A secret keeps its length and shape, so that a guard which looks for tokens still finds one."""
    masked: T = _mask(value, masker_for(secrets, _SHORTEST_SECRET))
    return masked


def _mask(value: Any, masker: Masker) -> Any:
    if isinstance(value, str):
        return _mask_text(value, masker)
    if isinstance(value, Mapping):
        return {_mask_text(key, masker): _mask(item, masker) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask(item, masker) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        names = (each.name for each in fields(value) if each.name not in _OUR_OWN)
        return replace(value, **{name: _mask(getattr(value, name), masker) for name in names})
    return value


def _mask_text(text: str, masker: Masker) -> str:
    def filler(found: Finding) -> str:
        own = found.start + found.public
        return text[found.start : own] + re.sub(r"[^\0-\x7f]", "x", text[own : found.end]).translate(_FILLER)

    return replaced(text, masker.find(text, loosely=True), filler)
