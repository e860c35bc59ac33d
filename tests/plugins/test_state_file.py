import json
import random

import pytest

from kward_host.plugins.services.storage import Storage
from kward_host.plugins.services.stores.local import FileStore
from support.generate import json_value

ALIKE = [1, 1.0, True, {}, [], {"a": 1, "b": 2}, {"b": 2, "a": 1}, ',\n  "', {"": {"": []}}]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("foreign", ["é", "\udcff"], ids=["valid text", "a lone surrogate"])
def test_the_file_always_holds_the_whole_state_indented(tmp_path, seed, foreign):
    rng, file = random.Random(seed), tmp_path / "state.json"
    expected = {"values": {}, "from Kward": {"kept": [foreign, {}]}, "processed": {}}
    file.write_text(json.dumps(expected))
    hosts = [Storage(FileStore(file)), Storage(FileStore(file))]
    for step in range(60):
        storage, key = hosts[rng.random() < 0.2], rng.choice("abcd")
        if step and rng.random() < 0.3:
            assert storage.delete(key) == expected["values"].pop(key, None)
        else:
            storage.put(key, rng.choice([json_value(rng), rng.choice(ALIKE)]))
            expected["values"][key] = storage.get(key)
        text = file.read_text()
        assert repr(json.loads(text)) == repr(expected)  # Order counts, and 1 is neither 1.0 nor true.
        assert text.startswith('{\n  "values": {') and text.endswith("\n}\n")


def test_a_write_that_failed_leaves_no_trace_in_the_next(tmp_path):
    file = tmp_path / "state.json"
    storage = Storage(FileStore(file))
    storage.put("a", 1)
    (tmp_path / ".state.json.draft").mkdir()
    with pytest.raises(Exception, match="cannot be written"):
        storage.put("a", 2)
    (tmp_path / ".state.json.draft").rmdir()
    storage.put("b", 3)
    assert json.loads(file.read_text()) == {"values": {"a": 1, "b": 3}}
