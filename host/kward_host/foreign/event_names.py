"""Other agents' names for Kward's events, which people bring over from those agents' settings."""

from kward_host.foreign.known import AGENTS

FOREIGN_EVENT_NAMES = {
    name: next(iter(event.kward_events)) for agent in AGENTS.values() for name, event in agent.events.items()
}
