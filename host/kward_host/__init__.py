"""Run Kward's Ruby plugins unchanged, in one decision pipeline with Python, command and HTTP hooks."""

__version__ = "0.2.0"

# Names are imported on first use, so that `kward-host --version` and other quick callers load none of this.
_HOMES = {
    "Access": "effects.model",
    "BlockingHost": "embedding.blocking",
    "BlockingSession": "embedding.blocking",
    "Cancellation": "plugins.calls.cancellation",
    "Canvas": "plugins.python.canvas",
    "Command": "effects.command",
    "Context": "plugins.python.context",
    "Decision": "pipeline.decision",
    "Diagnostic": "base.errors",
    "Effects": "effects.model",
    "Event": "pipeline.event",
    "Frontend": "pipeline.frontend",
    "GitHook": "pipeline.tools.git_hook",
    "HookApp": "frontends.serve.app",
    "Host": "host",
    "HostError": "base.errors",
    "KwardCapability": "embedding.capability",
    "Masker": "base.secrets.masker",
    "hide_secrets": "base.secrets.known",
    "Outcome": "pipeline.outcome",
    "Plugin": "plugins.python.plugin",
    "PluginHost": "plugins.python.host",
    "Result": "plugins.records",
    "Session": "session",
    "of_shell": "effects",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kward_host.base.errors import Diagnostic as Diagnostic
    from kward_host.base.errors import HostError as HostError
    from kward_host.base.secrets.known import hide_secrets as hide_secrets
    from kward_host.base.secrets.masker import Masker as Masker
    from kward_host.effects import of_shell as of_shell
    from kward_host.effects.command import Command as Command
    from kward_host.effects.model import Access as Access
    from kward_host.effects.model import Effects as Effects
    from kward_host.embedding.blocking import BlockingHost as BlockingHost
    from kward_host.embedding.blocking import BlockingSession as BlockingSession
    from kward_host.embedding.capability import KwardCapability as KwardCapability
    from kward_host.frontends.serve.app import HookApp as HookApp
    from kward_host.host import Host as Host
    from kward_host.pipeline.decision import Decision as Decision
    from kward_host.pipeline.event import Event as Event
    from kward_host.pipeline.frontend import Frontend as Frontend
    from kward_host.pipeline.outcome import Outcome as Outcome
    from kward_host.pipeline.tools.git_hook import GitHook as GitHook
    from kward_host.plugins.calls.cancellation import Cancellation as Cancellation
    from kward_host.plugins.python.canvas import Canvas as Canvas
    from kward_host.plugins.python.context import Context as Context
    from kward_host.plugins.python.host import PluginHost as PluginHost
    from kward_host.plugins.python.plugin import Plugin as Plugin
    from kward_host.plugins.records import Result as Result
    from kward_host.session import Session as Session
else:
    __all__ = [name for name in _HOMES if name != "KwardCapability"]  # It needs an extra.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'kward_host' has no attribute {name!r}")
        return getattr(__import__(f"kward_host.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "__version__"]
