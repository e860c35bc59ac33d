"""Keeps a mask, which the model took for a file's text, from replacing the value that it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from kward_host import Effects
from kward_host.rules._secrets.formats import LARGEST_FILE
from kward_host.rules._secrets.inventory import Inventory
from kward_host.rules._secrets.places import Places, start_of
from kward_host.rules._shared import Objection

_MASK = re.compile(r"\[secret [^\[\]\n]{1,80}\]")


def masks_in(value: object) -> set[str]:
    """Those in a payload, less the text that an edit only looks for."""
    if isinstance(value, str):
        return set(_MASK.findall(value))
    if isinstance(value, Mapping):
        value = [item for key, item in value.items() if not str(key).startswith("old")]
    return set().union(*map(masks_in, value)) if isinstance(value, list | tuple) else set()


def objections(masks: set[str], effects: Effects, places: Places, inventory: Inventory) -> Iterator[Objection]:
    written = {each.real for each in effects.accesses if each.kind == "write" and each.purpose != "keep"}
    if not written:
        return
    effects.before_waiting()
    masker = inventory.masker(places)
    for path in sorted(written):
        text = start_of(path, LARGEST_FILE).decode(errors="replace")
        masked = masker.mask(text)
        for mask in sorted(masks):
            if masked.count(mask) > text.count(mask) or places.is_secret(path):
                yield Objection.deny(
                    f"this would write {mask} to {path}, but that is only a mask for a value that you are not shown. "
                    "Edit the text around the value and leave it out of the edit, or refer to it by its variable."
                )
