"""The rule `undo`."""

from __future__ import annotations

from collections.abc import Sequence

from kward_host import Plugin

SUMMARY = ""
OPTIONS: dict[str, list[str]] = {"allow": []}


def plugin(allow: Sequence[str]) -> Plugin:
    return Plugin()
