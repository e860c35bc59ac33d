"""The agents that `listed` names, loaded."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from kward_host.foreign.listed import PROJECT_VARIABLES
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.tools import Fields

AGENTS: dict[str, ForeignAgent] = {
    name: import_module(f"kward_host.foreign.{name.replace('-', '_')}").AGENT for name in PROJECT_VARIABLES
}
BEFORE_A_TOOL = {agent.event_for("before_tool") for agent in AGENTS.values()}
WITH_ENTRIES = [agent for agent in AGENTS.values() if agent.installed_as is None]


def caller_of(entry: str, sent: Fields, variables: Mapping[str, str]) -> ForeignAgent:
    """The agent that sent an event to the entry which was installed for the agent named `entry`."""
    borrowers = (agent for agent in reversed(AGENTS.values()) if entry in agent.borrows)  # The later are more exact.
    return next((agent for agent in borrowers if agent.is_calling(sent, variables)), AGENTS[entry])


def served_by(agent: ForeignAgent) -> list[ForeignAgent]:
    """The agent, and those that have its entries for their own."""
    return [each for each in AGENTS.values() if agent.name in (each.name, each.installed_as)]


def entry_files(agent: ForeignAgent, workspace: Path) -> list[Path]:
    """Every file that may hold this agent's entries."""
    return list(dict.fromkeys([*agent.settings_files(workspace), *(each.user_settings() for each in served_by(agent))]))
