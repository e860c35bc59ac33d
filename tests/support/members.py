"""The members of `Host` and `Session` that are for our own agent and frontends."""

from kward_host.operations import Operations

NOT_PUBLIC = {
    *dir(Operations),
    *("session_from", "scope", "hook_table", "has_usable_hooks", "with_origin", "one_turn"),
    *("run_tool_unchecked", "open_tab", "end_tool", "guards_results"),
}
