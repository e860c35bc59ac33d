"""The agents that `listed` names, loaded."""

from __future__ import annotations

from importlib import import_module

from kward_host.foreign.listed import PROJECT_VARIABLES
from kward_host.foreign.protocol import ForeignAgent

AGENTS: dict[str, ForeignAgent] = {
    name: import_module(f"kward_host.foreign.{name.replace('-', '_')}").AGENT for name in PROJECT_VARIABLES
}
BEFORE_A_TOOL = {agent.event_for("before_tool") for agent in AGENTS.values()}
