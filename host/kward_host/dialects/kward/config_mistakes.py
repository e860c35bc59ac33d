"""Find what has no effect in the sections of the config that Kward reads too.

Kward passes over all of these and starts. So they are warnings, which do not stop a strict host either.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from kward_host.base.config import Document, keys_of, unread_keys
from kward_host.base.errors import Diagnostic
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import to_list, to_text
from kward_host.dialects.fields import REMARK_KEYS
from kward_host.pipeline import permissions
from kward_host.pipeline.catalog import Catalog, misspelt_tool

_SOURCES = ("builtin", "plugin", "mcp", "web")

Slip = tuple[str, str]  # A key within a section, and the rest of a sentence about it.


def config_slips(config: Document, catalog: Catalog) -> Iterator[Diagnostic]:
    def section(name: str) -> Mapping[str, Any]:
        given = config.values.get(name)
        return given if isinstance(given, dict) else {}

    found = {
        "permissions": _in_permissions(section("permissions"), catalog),
        "sessions": _in_sessions(section("sessions")),
        "mcp": _in_mcp(section("mcp")) if config.values.get("mcpServers") is None else (),
    }
    for name, slips in found.items():
        for key, problem in slips:
            yield config.fault(f"{name}.{key} {problem}", name, key, level="warning")


def permission_slips(config: Document, catalog: Catalog) -> Iterator[Diagnostic]:
    """For a config of which nothing else is read. Raises HostError."""
    permissions.Permissions(config)
    return config_slips(replace(config, values={"permissions": config.section("permissions")}), catalog)


def _in_permissions(section: Mapping[str, Any], catalog: Catalog) -> Iterator[Slip]:
    known = keys_of(permissions.PolicyKeys)
    for key, hint in unread_keys(section, known).items():
        if key not in REMARK_KEYS:
            yield key, f"is not read.{hint}"
    is_in_force = ("enabled", *permissions.lists_in_force(section))
    idle = next((key for key in section if key in known and key not in is_in_force and section[key]), None)
    if idle and "enabled" not in section:
        yield idle, 'has no effect without "enabled": true. Add that, or false to keep the whole policy off.'
    mode = section.get("mode")
    if section.get("enabled") and mode is not None and mode not in permissions.MODES:
        advice = suggest(to_text(mode), permissions.MODES) or f" Use one of: {', '.join(permissions.MODES)}."
        yield "mode", f'is the unknown mode "{to_text(mode)}", so it counts as ask.{advice}'
    for key in permissions.lists_in_force(section):
        for rule in to_list(section.get(key)):
            yield from ((key, f"has a rule that {problem}") for problem in _in_rule(rule, catalog))


def _in_rule(rule: Mapping[str, Any], catalog: Catalog) -> Iterator[str]:
    """`Permissions` has already refused a rule that is no object, or that has an unknown key."""
    if not rule:
        yield 'is empty, so it matches nothing. To match every call, write {"tool": "*"}.'
    for key, pattern in rule.items():
        if isinstance(pattern, list | dict | None):
            yield f"never matches, because its {key} is not text. Write one rule for each pattern."
        elif key == "source" and pattern not in _SOURCES and "*" not in to_text(pattern):
            advice = suggest(to_text(pattern), _SOURCES) or f" Use one of: {', '.join(_SOURCES)}."
            yield f"never matches, because no tool has the source {pattern}.{advice}"
        elif key == "tool" and (ours := catalog.from_other_tool(to_text(pattern))):
            yield f"names the tool {pattern}, but rules see another agent's {pattern} as {ours}. Write that name."
        elif key in ("tool", "source", "path") and "|" in to_text(pattern):
            yield f"never matches, because the | in {pattern} stands only for itself. Write one rule for each choice."
        elif key == "tool" and "*" not in to_text(pattern) and (meant := misspelt_tool(to_text(pattern))):
            yield f"names the tool {pattern}. Did you mean {meant}?"


def _in_sessions(section: Mapping[str, Any]) -> Iterator[Slip]:
    """A key that is not close to ours may be one that a newer Kward reads."""
    for key, value in section.items():
        if key != "auto_resume" and nearest(key, ["auto_resume"]):
            yield key, "is not read. Did you mean auto_resume?"
        elif key == "auto_resume" and not isinstance(value, bool | None):
            yield key, "counts as false. Write true or false, without quotes."


def _in_mcp(section: Mapping[str, Any]) -> Iterator[Slip]:
    if section.get("servers"):
        yield "servers", "is read only by Kward. Move its entries to mcpServers, which both programs read."
