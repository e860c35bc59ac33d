"""The former names of `known.AGENTS` and `protocol.ForeignAgent`."""

from kward_host.foreign.known import AGENTS
from kward_host.foreign.protocol import ForeignAgent

CLIENTS = AGENTS
Client = ForeignAgent
