"""What Ruby plugins ask of the host. The rules themselves are those that Python plugins use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

from kward_host.base.errors import Diagnostic
from kward_host.base.values import freeze
from kward_host.pipeline.catalog import POLICIES, phase_of, unknown_policy
from kward_host.pipeline.scope import Scope
from kward_host.plugins import contracts
from kward_host.plugins.calls import ui
from kward_host.plugins.calls.call import ActionCaller, Call, new_key
from kward_host.plugins.calls.cancellation import Cancellation
from kward_host.plugins.files.discovery import plugin_files
from kward_host.plugins.hook_mistakes import Slips
from kward_host.plugins.identity import Part, TransportScope
from kward_host.plugins.registry import Registry
from kward_host.plugins.services.host import Environment, Services
from kward_host.plugins.services.model_chat import Chat, current_model
from kward_host.plugins.services.responses import ResponseStream
from kward_host.plugins.services.storage import begin_update, scoped_key
from kward_host.plugins.services.updating import Update
from kward_host.ruby.loading import FirstLoad, LateDeclarations, RepeatedLoad, host_facts
from kward_host.ruby.process import ShimProcess, failure_from

Clashes = Sequence[tuple[str, str]]  # A sentence, and the plugin that now has what it did not define.

_LEVELS = {"DEBUG": "debug", "INFO": "info", "WARN": "warning", "ERROR": "error", "FATAL": "critical"}
_CONTRACTS: dict[str, Callable[..., Any]] = {
    "capabilities": contracts.transport_capabilities,
    "execution_profile": contracts.execution_profile,
}


class KwardFacts:
    """Answers the shim's `kward.*` calls for one generation."""

    def __init__(self, registry: Registry) -> None:
        self._catalog = registry.catalog
        self._environment = registry.environment

    def answer(self, name: str, arguments: list[Any]) -> Any:
        home = self._environment.home
        match name:
            case "home":
                return home and {"config_path": str(home.config), "plugin_dir": str(home.plugins)}
            case "plugin_paths":
                paths = plugin_files(home.plugins, lambda _: None) if home else []
                return [str(path) for path in paths if path.suffix == ".rb"]
            case "scoped_key":
                return scoped_key(*arguments)
            case "config":
                return self._environment.config.values
            case "warn":
                return self._environment.report(Diagnostic(arguments[0], level="log"))
            case "events":
                return [[each.name, each.failure_policy, each.modifiable] for each in self._catalog.known.values()]
            case "phase":
                return phase_of(arguments[0])
            case "policy":
                if arguments[0] not in POLICIES:
                    raise ValueError(unknown_policy(arguments[0]))
                return arguments[0]
        raise LookupError(name)


class Chats:
    """The open model requests of one generation, by key."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._open: dict[str, Chat | ResponseStream] = {}

    def current(self) -> Any:
        return current_model(self._environment.models)

    def begin(self, messages: Any, options: Mapping[str, Any]) -> str:
        key = new_key()
        self._open[key] = Chat(self._environment, messages, options)
        return key

    def respond(self, request: Mapping[str, Any]) -> str:
        key = new_key()
        self._open[key] = ResponseStream(self._environment, request)
        return key

    def next(self, key: str) -> Any:
        return self._open[key].next()

    def cancel(self, key: str) -> None:
        chat = self._open.get(key)
        if chat:
            chat.task.cancel()

    def end(self, key: str) -> None:
        self._open.pop(key).task.cancel()


class Callbacks:
    """Serves the requests of one generation's shim, across restarts of its process."""

    def __init__(
        self,
        registry: Registry,
        late: LateDeclarations,
        actions: ActionCaller,
        on_late_clashes: Callable[[str, Clashes], None],
    ) -> None:
        environment = registry.environment
        self._late = late
        self._actions = actions
        self._on_late_clashes = on_late_clashes
        self._slips = Slips(registry)
        self.loading: FirstLoad | RepeatedLoad | None = None
        self.services: dict[str, Services] = {}
        self._environment = environment
        self._transports: dict[str, TransportScope] = {}
        self._facts = KwardFacts(registry)
        self._prompts: dict[str, Cancellation] = {}  # What withdraws each prompt that a plugin's token may cancel.
        self._chats = Chats(environment)
        self._scopes: WeakValueDictionary[int, Scope] = WeakValueDictionary()

    def introduce(self, scope: Scope) -> list[Any]:
        """What a Ruby `ctx` holds of its session, beginning with the key by which it calls back."""
        if self._scopes.get(scope.key) is None:
            self._scopes[scope.key] = scope
        return [scope.key, scope.root, *scope.identity()]

    def serve(self, process: ShimProcess, method: str, arguments: list[Any]) -> Any:
        group, _, name = method.partition(".")
        return ROUTES[group](self, process, name, *arguments)

    def _load(self, _process: ShimProcess, name: str, *arguments: Any) -> Any:
        if self.loading is None:
            raise RuntimeError("A plugin can register things only while its file is loading")
        return self.loading.answer(name, list(arguments))

    def _after_load(self, _process: ShimProcess, name: str, *arguments: Any) -> Any:
        return self._on_late_clashes(*arguments) if name == "clashes" else self._late.declare(*arguments)

    def _event(self, process: ShimProcess, _name: str, call_id: int) -> Any:
        if call_id not in process.events:
            raise RuntimeError("Read event.effects for the first time while the hook is still running")
        event = process.events[call_id]
        return event.promptly(lambda: event.effects.to_dict())

    def _terminal(self, process: ShimProcess, name: str) -> Any:
        return process.terminal.lend(process.pid) if name == "lend" else process.terminal.take_back()

    def _session(self, process: ShimProcess, name: str, scope_key: int, call_id: int, *arguments: Any) -> Any:
        call, scope = process.calls.get(call_id), self._scopes.get(scope_key)
        if scope and call_id in process.hook_deadlines:  # Most hooks never call back, so they get no Call ahead.
            call = Call(scope, actions=self._actions, deadline=process.hook_deadlines[call_id])
        return self._context(name, call, scope, list(arguments))

    def _host(self, process: ShimProcess, name: str, plugin_id: str, *arguments: Any) -> Any:
        services = (self.loading and self.loading.services.get(plugin_id)) or self.services[plugin_id]
        match name:
            case "get" | "put" | "delete" | "claim":  # In a thread, since the disk, a lock or a server may be slow.
                return self._environment.workers.in_thread(lambda: freeze(getattr(services.storage, name)(*arguments)))
            case "begin_update":
                update = process.updates[arguments[0]] = begin_update(services.storage, arguments[1])
                return self._environment.workers.in_thread(lambda: _first_read(update))
            case "try_update":  # The reply is nil, or else a list of the newer value to try with.
                update = process.updates[arguments[0]]
                return self._environment.workers.in_thread(
                    lambda: None if update.write(arguments[1]) else [freeze(update.read())]
                )
            case "end_update":
                return process.updates.pop(arguments[0]).end() if arguments[0] in process.updates else None
            case "gateway":
                return self._transports[plugin_id].gateway(*arguments)
            case "secret":
                return services.secret(*arguments)
            case "log":
                severity, _, text = arguments[0].partition(" ")
                level = _LEVELS.get(severity)
                return getattr(services.logger, level or "info")(text if level else arguments[0])
            case "warn":
                lead, error, path = f"Kward plugin {services.id} {arguments[0]}", arguments[1], services.source_path
                found = failure_from(error).diagnostic(lead, path) if error else Diagnostic(lead, path)
                return self._environment.report(found)
        raise LookupError(name)

    def _context(self, name: str, call: Call | None, scope: Scope | None, arguments: list[Any]) -> Any:
        if scope is None:
            if name == "say":
                return self._environment.report(Diagnostic(arguments[0], level="log"))
            raise RuntimeError("The session of this ctx has ended")
        call = call or Call(scope)
        match name:
            case "say":
                return scope.show("say", arguments[0])
            case "event":
                return call.event(*arguments)
            case "open" if call.part:
                return self._open(arguments[0], call.part)
            case "run_action":
                return call.run_action(*arguments)
            case "messages":
                return call.messages()
            case "capabilities":
                return call.capabilities()
            case "turn_requests_supported":
                return call.may_request_turn
            case "request_turn":
                return call.request_turn(arguments[0])
            case "cancel":
                return call.cancellation.cancel() if call.cancellation else None
            case "new_prompt":
                key = new_key()
                self._prompts[key] = Cancellation()
                return key
            case "prompt":
                return self._prompt(call, *arguments)
            case "withdraw":
                return self._prompts.get(arguments[0], Cancellation()).cancel()
        fields = call.check(name, arguments)
        return call.ask(name, fields) if name in ui.BLOCKING else call.tell(name, fields)

    async def _prompt(self, call: Call, key: str, kind: str, *arguments: Any) -> Any:
        try:
            return await call.ask(kind, call.check(kind, list(arguments)), self._prompts[key])
        finally:
            del self._prompts[key]

    def _open(self, key: str, part: Part) -> dict[str, Any]:
        own = self.services[key] = Services(part.plugin, self._environment, part)
        if isinstance(part, TransportScope):
            self._transports[key] = part
            return host_facts(own) | {"execution_profile": part.profile}
        names = ("type_id", "scope_key", "capabilities", "surface", "storage_namespace")
        about = {name: getattr(part, name) for name in names}
        return host_facts(own) | about | {"plugin_id": part.plugin.id, "workspace_root": part.workspace}


def _first_read(update: Update) -> Any:
    update.wait_for_turn()
    return freeze(update.read())


# A request is named GROUP.NAME. Each route gets the callbacks, the process, the name and the arguments.
ROUTES: dict[str, Callable[..., Any]] = {
    "load": Callbacks._load,
    "late": Callbacks._after_load,
    "host": Callbacks._host,
    "ctx": Callbacks._session,
    "event": Callbacks._event,
    "terminal": Callbacks._terminal,
    "client": lambda self, _, name, *arguments: getattr(self._chats, name)(*arguments),
    "contract": lambda self, _, name, *arguments: _CONTRACTS[name](*arguments),
    "files": lambda self, _, name, *arguments: self._environment.files.note(*arguments),
    "kward": lambda self, _, name, *arguments: self._facts.answer(name, list(arguments)),
    "slip": lambda self, _, name, *arguments: getattr(self._slips, name)(*arguments),
}
