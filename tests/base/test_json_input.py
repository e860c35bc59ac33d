import json
import random

import pytest

from kward_host.base import json_input
from kward_host.base.errors import UsageError
from kward_host.base.json_input import check_json_size
from kward_host.base.limits import EVENT_BYTES, JSON_ITEMS


@pytest.mark.parametrize("item", [b"[]", b"{}", b'""', b"0"])
def test_a_flood_of_tiny_items_is_refused(item):
    with pytest.raises(UsageError, match=f"The event has more items than the limit of {JSON_ITEMS}"):
        check_json_size(b"[" + (item + b",") * (JSON_ITEMS + 1) + b"0]", "The event")


def test_too_much_text_is_refused():
    with pytest.raises(UsageError, match="larger than the limit of 32 MiB"):
        check_json_size(json.dumps("x" * (EVENT_BYTES + 1)).encode(), "The event")


@pytest.mark.parametrize("text", ['[,{"', "\\", "\0"])
def test_what_a_string_holds_counts_once_and_is_no_item(text):
    check_json_size(json.dumps({"a": text * (EVENT_BYTES // 5)}).encode(), "The event")


def test_items_are_counted_wherever_a_chunk_ends(monkeypatch):
    chance = random.Random(1)
    for _ in range(500):
        texts = ["".join(chance.choices('\\",[{u\n', k=chance.randrange(9))) for _ in range(chance.randrange(2, 9))]
        data = json.dumps(texts).encode()
        monkeypatch.setattr(json_input, "MIB", chance.randrange(1, 9))
        monkeypatch.setattr(json_input, "JSON_ITEMS", len(texts))
        check_json_size(data, "It")
        monkeypatch.setattr(json_input, "JSON_ITEMS", len(texts) - 1)
        with pytest.raises(UsageError, match="more items"):
            check_json_size(data, "It")
