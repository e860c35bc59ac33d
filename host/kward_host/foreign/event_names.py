"""Other agents' names for Kward's events."""

# What people bring over from other agents' settings.
FOREIGN_EVENT_NAMES = {
    "PreToolUse": "tool_call_before",
    "BeforeTool": "tool_call_before",
    "PostToolUse": "tool_call_after",
    "AfterTool": "tool_call_after",
    "PostToolUseFailure": "tool_call_error",
    "UserPromptSubmit": "turn_start",
    "BeforeAgent": "turn_start",
    "Stop": "turn_end",
    "AfterAgent": "turn_end",
    "SessionStart": "session_create",
    "PreCompact": "session_compact_before",
    "PostCompact": "session_compact_after",
}
