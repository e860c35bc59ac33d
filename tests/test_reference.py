"""Holds the manual's reference pages to the code."""

from dataclasses import fields

from kward_host.base.config import Settings
from kward_host.frontends.cli.fired_by import fired_by
from kward_host.pipeline.catalog import KWARD_EVENTS
from support.world import PROJECT


def test_the_table_of_events_is_the_catalog():
    def row(event):
        payload = ", ".join(f"**{field}**" if field in event.modifiable else field for field in event.fields)
        return f"| `{event.name}` | {event.failure_policy} | {'yes' if event.stops else 'no'} | {fired_by(event.name)} | {payload} |"

    rows = [line for line in (PROJECT / "docs/events.md").read_text().splitlines() if line.startswith("| `")]
    assert rows == [row(event) for event in KWARD_EVENTS]


def test_the_stated_defaults_are_the_real_ones():
    page = (PROJECT / "docs/config.md").read_text()
    for setting in fields(Settings):
        assert type(setting.default) is not int or f"| `{setting.name}` | {setting.default} |" in page
