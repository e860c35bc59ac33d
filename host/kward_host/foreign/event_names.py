"""Other agents' names for Kward's events, which people bring over from those agents' settings."""


def kward_event_for(name: str) -> str | None:
    from kward_host.foreign.known import AGENTS  # A host that meets no unknown name is spared the import.

    events = (agent.events[name] for agent in AGENTS.values() if name in agent.events)
    return next((next(iter(event.kward_events)) for event in events), None)
