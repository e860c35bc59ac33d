"""The known events. This one table feeds dispatch, `doctor`, `hooks events` and the manual."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from kward_host.base.errors import UsageError
from kward_host.base.spelling import nearest, suggest

FailurePolicy = Literal["allow", "warn", "deny", "ask"]
POLICIES: tuple[FailurePolicy, ...] = get_args(FailurePolicy)
GUARDING = ("deny", "ask")  # The policies that make a hook a guard.
# The events at which hooks can rewrite what a model gets from a tool, each with the field that holds it.
RESULT_FIELDS = {"tool_call_after": "content", "tool_call_error": "error"}


@dataclass(frozen=True)
class EventType:
    """One kind of event: its payload's fields, and what hooks can do at it."""

    name: str
    fields: tuple[str, ...] = ()
    failure_policy: FailurePolicy = "warn"
    modifiable: tuple[str, ...] | None = ()  # None: every field.
    stops: bool = False  # A deny stops something here, so an ask needs approval.


def _notice(name: str, fields: str) -> EventType:
    return EventType(name, tuple(fields.split()), modifiable=(RESULT_FIELDS[name],) if name in RESULT_FIELDS else ())


def _gate(name: str, fields: str, policy: FailurePolicy = "deny", modifiable: str = "") -> EventType:
    return EventType(name, tuple(fields.split()), policy, tuple(modifiable.split()), stops=True)


_REQUEST = "messages tools provider model reasoning"
_TOOL = "tool_name arguments tool_call_id source server_name remote_name"
_MCP = "tool_name arguments source server_name remote_name"
_SHELL = "tool_name command timeout_seconds cwd"
_FILE = "tool_name operation path files content edits"
_WORKER = "worker_id role title status session_path"

KWARD_EVENTS = (
    _gate("turn_start", "input display_input input_role", "warn", "input display_input"),
    _notice("turn_context_build_before", "message_count"),
    _notice("turn_context_build_after", "message_count"),
    _gate("model_request_before", f"{_REQUEST} provider_required", "warn", _REQUEST),
    _notice("turn_model_request_before", f"{_REQUEST} provider_required"),
    _notice("model_response_after_parse", "message"),
    _notice("turn_model_response_complete", "message"),
    _notice("turn_end", "input answer"),
    _notice("session_create", "action"),
    _notice("session_resume", "action path"),
    _notice("session_clone", "source_path path"),
    _notice("session_fork", "source_path path entry_id"),
    _notice("session_rename", "old_name new_name"),
    _gate("session_export_before", "path"),
    _notice("session_export_after", "path"),
    _gate("session_compact_before", "instructions"),
    _notice("session_compact_after", "old_message_count new_message_count"),
    _gate("tool_call_before", _TOOL, modifiable="arguments"),
    _notice("tool_call_after", f"{_TOOL} content"),
    _notice("tool_call_error", f"{_TOOL} error"),
    _gate("mcp_tool_before", _MCP),
    _notice("mcp_tool_after", f"{_MCP} content"),
    _notice("mcp_tool_error", f"{_MCP} error"),
    _gate("tool_output_compact_before", "tool_name bytes duplicate", "warn"),
    _notice("tool_output_compact_after", "tool_name bytes_before bytes_after compacted"),
    _gate("shell_command_before", _SHELL, modifiable="command timeout_seconds"),
    _notice("shell_command_after", f"{_SHELL} content"),
    _gate("file_change_before", _FILE),
    _notice("file_change_after", _FILE),
    _notice("worker_job_create", _WORKER),
    _notice("worker_job_start_before", _WORKER),
    _notice("worker_job_start_after", _WORKER),
    _notice("worker_job_ready_for_review", _WORKER),
    _notice("worker_job_failed", f"{_WORKER} error"),
    _notice("git_status_after", "root status_count"),
    _gate("git_diff_before", "root path untracked"),
    _notice("git_diff_after", "root path untracked bytes"),
    _gate("git_stage_before", "root path action"),
    _notice("git_stage_after", "root path action success output"),
    _gate("git_commit_before", "root message"),
    _notice("git_commit_after", "root message success output"),
)

BUILT_IN_TOOLS = ("run_shell_command", "read_file", "write_file", "edit_file", "list_directory", "retrieve_tool_output")

_NOT_TEXT = (
    "messages tools message_count old_message_count new_message_count arguments bytes duplicate bytes_before "
    "bytes_after compacted timeout_seconds files edits status_count untracked success message provider_required"
)
# Fields whose value is text in every event, however it is spelt. `message` is text for a commit alone.
TEXT_FIELDS = {field for event in KWARD_EVENTS for field in event.fields} - set(_NOT_TEXT.split())


class Catalog:
    """Kward's events and an embedder's own."""

    def __init__(
        self,
        own: Mapping[str, Mapping[str, Any]] | None = None,
        from_other_name: Callable[[str], str | None] = lambda _name: None,
        from_other_tool: Callable[[str], str | None] = lambda _name: None,
    ) -> None:
        """The two functions return Kward's name for what another agent calls an event or a tool, for suggestions."""
        self.from_other_tool = from_other_tool
        self._from_other_name = from_other_name
        self.known = {event.name: event for event in KWARD_EVENTS}
        if not isinstance(own, Mapping | None):
            raise UsageError('events must be a mapping, as in {"deploy_before": {"failure_policy": "deny"}}.')
        for name, options in (own or {}).items():
            if name in self.known:
                raise UsageError(f"The event {name} is Kward's own. Give yours another name.")
            self.known[name] = _own_event(name, options)

    def __getitem__(self, name: str) -> EventType:
        return self.known.get(name) or EventType(name, modifiable=None, stops=True)

    def meant(self, name: str) -> str | None:
        """The known event that an unknown name is probably a mistake for."""
        if name in self.known:
            return None
        words = sorted(name.lower().split("_"))
        reordered = next((known for known in self.known if sorted(known.split("_")) == words), None)
        return self._from_other_name(name) or reordered or nearest(name, self.known)


def _own_event(name: str, options: Mapping[str, Any]) -> EventType:
    keys = ("failure_policy", "modifiable_fields")
    if not isinstance(options, Mapping):
        raise UsageError(f"The event {name} needs a mapping with {' and '.join(keys)}.")
    for key in options:
        if key not in keys:
            raise UsageError(f"The event {name} has an unknown option {key}.{suggest(key, keys)}")
    policy, fields = options.get("failure_policy", "warn"), options.get("modifiable_fields", ())
    if policy not in POLICIES:
        raise UsageError(f"The event {name}: {unknown_policy(policy)}")
    if isinstance(fields, str):
        raise UsageError(f"The event {name} needs a list as its modifiable_fields.")
    return EventType(name, (), policy, tuple(fields), stops=True)


def unknown_policy(policy: object) -> str:
    return f"Unknown hook failure policy: {policy}. Use allow, warn, deny or ask.{suggest(str(policy), POLICIES)}"


def phase_of(name: str) -> str:
    for phase in ("before", "after"):
        if name.endswith(f"_{phase}") or f"{phase}_" in name:
            return phase
    return "error" if name.endswith("_error") or name == "error" else "during"


def misspelt_tool(name: str) -> str | None:
    """The one of Kward's tools that `name` is probably a mistake for."""
    return None if name in BUILT_IN_TOOLS else nearest(name, BUILT_IN_TOOLS, cutoff=0.87)
