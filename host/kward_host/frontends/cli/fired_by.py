"""What in this program fires each event. An embedder may emit any."""

# By the start of the event's name. The first that fits counts.
_FIRED_BY = {
    "session_create": "/new",
    **{f"session_{name}": f"/{name}" for name in ("resume", "clone", "fork", "rename", "export", "compact")},
    "git_": "/git",
    "worker_": "subagents",
    "tool_output_": "turns",
    **dict.fromkeys(("tool_", "mcp_", "shell_", "file_"), "tool calls"),
    "": "turns",
}


def fired_by(event: str) -> str:
    return next(source for start, source in _FIRED_BY.items() if event.startswith(start))
