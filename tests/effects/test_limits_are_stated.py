import re

from kward_host.effects import limits
from support.world import PROJECT


def test_the_manual_states_each_limit():
    rows = re.findall(r"^\| `([A-Z_]+)`.*\| ([0-9,]+) \|$", (PROJECT / "docs/effects.md").read_text(), re.MULTILINE)
    stated = {name: int(value.replace(",", "")) for name, value in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper() and name[0] != "_"}
