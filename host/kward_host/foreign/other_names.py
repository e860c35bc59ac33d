"""Other agents' names for Kward's events and tools, which people bring over from those agents' settings."""


def kward_event_for(name: str) -> str | None:
    from kward_host.foreign.known import AGENTS  # A host that meets no unknown name is spared the import.

    events = (agent.events[name] for agent in AGENTS.values() if name in agent.events)
    return next((next(iter(event.kward_events)) for event in events), None)


def kward_tool_for(name: str) -> str | None:
    """Only for a name with a capital, such as `Bash`. One like `replace` may well be a plugin's own tool."""
    if not name[:1].isupper():
        return None
    from kward_host.foreign.claude_code import COUNTERPARTS

    return next((tool.ours for tool in COUNTERPARTS if tool.theirs == name), None)
