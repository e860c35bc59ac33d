"""The types that a handler or an embedder is handed, beyond those of `kward_host` itself. They are for annotations."""

from kward_host.base.secrets.finding import Finding as SecretFinding
from kward_host.generations.changes import Changes
from kward_host.pipeline.catalog import FailurePolicy
from kward_host.pipeline.decision import DecisionName
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import HookRun
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.python.context import UI, Transcript, TranscriptEvent
from kward_host.plugins.python.handler_types import HookAnswer
from kward_host.plugins.python.host import Disposable, Task
from kward_host.plugins.python.model_client import ChatReply, ModelClient
from kward_host.plugins.python.tabs import Steering, SteeringEvent, TabHost
from kward_host.plugins.python.transports import Target as TransportTarget
from kward_host.plugins.python.transports import TransportHost
from kward_host.plugins.python.transports import Turn as TransportTurn
from kward_host.plugins.records import Action, Tool
from kward_host.plugins.records import Command as SlashCommand
from kward_host.plugins.services.storage import Storage
from kward_host.plugins.status import Segment, Status

__all__ = [
    "UI",
    "Action",
    "Changes",
    "ChatReply",
    "DecisionName",
    "Disposable",
    "FailurePolicy",
    "Hook",
    "HookAnswer",
    "HookRun",
    "ModelClient",
    "PluginInfo",
    "SecretFinding",
    "Segment",
    "SlashCommand",
    "Status",
    "Steering",
    "SteeringEvent",
    "Storage",
    "TabHost",
    "Task",
    "Tool",
    "Transcript",
    "TranscriptEvent",
    "TransportHost",
    "TransportTarget",
    "TransportTurn",
]
