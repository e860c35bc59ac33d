"""What Kairo Code adds to Claude Code's format: two events, other spellings of the rest, and its own tools."""

from __future__ import annotations

import re

from kward_host.dialects.claude.events import EVENT_NAMES
from kward_host.dialects.claude.tools import ToolNames
from kward_host.foreign import claude_code
from kward_host.foreign.protocol import ForeignEvent
from kward_host.pipeline.tools.tool_map import Counterpart

EVENTS = {
    **claude_code.EVENTS,
    "PRE_REASONING": ForeignEvent("prompt", {"model_request_before": None}, "deny"),
    "POST_REASONING": ForeignEvent("stop", {"model_response_after_parse": None}),
}
# A native name is Claude Code's in upper snake case, except for these.
_IRREGULAR = {
    "PRE_ACTING": "PreToolUse",
    "POST_ACTING": "PostToolUse",
    "TOOL_RESULT": "PostToolUse",
    "POST_TOOL_FAILURE": "PostToolUseFailure",
    "PRE_COMPLETE": "Stop",
}
_REGULAR = [name for name in EVENT_NAMES if name not in _IRREGULAR.values()]
# Each name that a file may use, with the event that it stands for.
SPELLINGS = {
    **{re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper(): name for name in _REGULAR},
    **{name: name for name in (*EVENT_NAMES, *EVENTS)},
    **_IRREGULAR,
}

KAIRO_TOOLS = ToolNames(
    (
        Counterpart("bash", "run_shell_command", {"command": "command", "timeout_seconds": "timeout"}, timeout_unit=1),
        Counterpart("write", "write_file", {"path": "path", "content": "content"}),
        Counterpart("edit", "edit_file", {"path": "path"}, {"old_text": "originalText", "new_text": "newText"}),
        Counterpart("read", "read_file", {"path": "path"}),
    )
)
