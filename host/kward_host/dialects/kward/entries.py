"""Read each entry of a `hooks` section as a hook."""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from kward_host.base.config import (
    SECTIONS,
    Document,
    Must,
    Seconds,
    Text,
    Variables,
    deadline,
    is_positive,
    keys_of,
    read_keys,
    unread_keys,
)
from kward_host.base.errors import Diagnostic, Failure, Level, Report
from kward_host.base.files import short_digest
from kward_host.base.secrets.variables import secrets_in
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import to_integer, to_list, to_text
from kward_host.dialects.fields import REMARK_KEYS, env_in
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.replies import JsonReply, ReplyNotes
from kward_host.handlers.model import DEFAULT_SECONDS
from kward_host.handlers.output import HookOutput
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.patterns import split_words
from kward_host.pipeline.catalog import GUARDING, Catalog, FailurePolicy, unknown_policy
from kward_host.pipeline.decision import ALLOW, Decision, read_json_decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, hook_problems
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selecting.selectors import Selector
from kward_host.pipeline.stand_ins import NotLoaded

_DEFAULT_SECONDS = 10
_PLAINLY_MILLISECONDS = 1000
_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}
MODEL_REPLIES = '{"decision": "allow"} or {"decision": "deny", "message": "<why>"}'
_REPLY_KEYS = ("decision", "message", "payload", "metadata", "context")
_TITLES = {"command": "Command", "http": "HTTP", "prompt": "Prompt", "agent": "Agent", "mcp": "MCP"}


def _to_switch(value: Any) -> Any:
    """Kward compares a switch as text."""
    return {"true": True, "false": False, "": False}.get(to_text(value), value)


_Switch = Annotated[bool, Must("true or false", _to_switch, strict=True)]


@dataclass(frozen=True)
class CommonKeys:
    """The keys of an entry of any type."""

    type: Annotated[str, Must(coerce=to_text)] = "command"
    id: Annotated[str | None, Must(coerce=to_text)] = None
    description: Annotated[str, Must(coerce=to_text)] = ""
    order: Annotated[int, Must("a number. Lower runs first", to_integer)] = 100
    match: Annotated[dict[str, Any] | None, Must('an object, such as {"tool": "write_file"}')] = None
    failure_policy: Annotated[FailurePolicy | None, Must("what a failure counts as. Say deny for a guard")] = None
    timeout_seconds: Seconds | None = None
    disabled: _Switch = False
    is_async: _Switch = field(default=False, metadata={"alias": "async"})
    recheck: _Switch = False
    effects: _Switch = False


# The keys of each type, of which the first says what runs. `dialects.fields` reads their values, for every dialect.
@dataclass
class _CommandKeys:
    command: Text
    env: Variables | None = None


@dataclass
class _HttpKeys:
    url: Annotated[str, Must(pattern="^https?://")]
    headers: Variables | None = None


@dataclass
class _ModelKeys:
    prompt: Text
    model: Text | None = None


@dataclass
class _McpKeys:
    server: Text
    tool: Text
    input: dict[str, Any] | None = None


TYPES = {"command": _CommandKeys, "http": _HttpKeys, "prompt": _ModelKeys, "agent": _ModelKeys, "mcp_tool": _McpKeys}


def read_hooks(document: Document, reading: Reading, into: HookFile, after: HookFile | None = None) -> None:
    """A malformed entry is reported and the rest load. Default ids continue from those in `after` and `into`."""
    factory, report = reading.factory, reading.report
    section = document.section("hooks")
    for event, entries in section.items():
        taken = into.positions[event] + (after.positions[event] if after else 0)
        into.positions[event] += len(to_list(entries))
        seen = Counter[str]()
        for position, value in enumerate(to_list(entries), 1):
            entry = _Entry(document, event, position, value, report, into.advice.append)
            hook_id, lasting_id = entry.ids(taken + position, seen)
            try:
                hook = entry.hook(factory, reading.secrets, hook_id, lasting_id)
            except ValueError as error:
                fault = NotLoaded.of(entry.fault(f"is skipped: {error}", "error"))
                events = (event, *filter(None, [factory.catalog.meant(event)]))
                report(replace(fault, events=events, hook_id=hook_id, lasting_id=lasting_id))
                continue
            if hook:
                into.hooks.append(hook)
                for problem in hook_problems(hook, factory.catalog):
                    report(problem)
    for key in document.values:
        if key in factory.catalog.known:
            report(document.fault(f'{key} is not read here. Move it inside "hooks".', key, level="warning"))


def report_other_keys(document: Document, reading: Reading) -> None:
    """For a workspace's file, which has only hooks. Events and near misses of `hooks` have their own messages."""
    for key in document.values:
        is_reported = key in reading.factory.catalog.known or (key not in SECTIONS and nearest(key, SECTIONS))
        if key != "hooks" and key not in REMARK_KEYS and not is_reported:
            message = f'the key "{key}" is not read. A workspace\'s file has only "hooks".'
            reading.report(document.fault(message, key, level="warning"))


class _Entry:
    """One entry while it is read, with its place for messages."""

    def __init__(
        self, document: Document, event: str, position: int, value: Any, report: Report, advise: Report
    ) -> None:
        self._document = document
        self._event = event
        self._label = f"hooks.{event} entry {position}"
        self._line = document.line_of("hooks", event, position - 1)
        self._fields: Any = {"command": value} if isinstance(value, str) else value
        self._keys, self._wrong = read_keys(CommonKeys, value if isinstance(value, dict) else {})
        self._report = report
        self._advise = advise

    def fault(self, message: str, level: Level = "warning") -> Diagnostic:
        return Diagnostic(f"{self._label} {message}", self._document.name, self._line, level)

    def ids(self, number: int, seen: Counter[str]) -> tuple[str, str | None]:
        """Its id, and for a default one a lasting id, which goes by what it runs. `seen` counts equal entries."""
        if self._keys.id is not None:
            return self._keys.id, None
        fields = self._fields if isinstance(self._fields, dict) else {}
        runs = short_digest(repr([fields.get(keys_of(own)[0]) for own in TYPES.values()]))[:6]
        seen[runs] += 1
        return f"config:{self._event}:{number}", f"{self._document.name}:{self._event}:{runs}-{seen[runs]}"

    def hook(self, factory: HandlerFactory, secrets: set[str], hook_id: str, lasting_id: str | None) -> Hook | None:
        """None for a disabled entry. Raises ValueError for a malformed one."""
        fields, keys = self._fields, self._keys
        if not isinstance(fields, dict):
            raise ValueError('it must be a command, or an object such as {"command": "..."}.')
        self._report_switches("disabled")
        if keys.disabled:
            return None
        if "hooks" in fields or "matcher" in fields:
            raise ValueError('it is in another agent\'s format. Write {"command": "...", "match": {"tool": "..."}}.')
        kind = keys.type or "command"
        if kind not in TYPES:
            raise ValueError(f"its type {kind} is not supported. Use {', '.join(TYPES)}.{suggest(kind, TYPES)}")
        for key, hint in unread_keys(fields, keys_of(CommonKeys) + keys_of(TYPES[kind])).items():
            self._report(self.fault(f"has the key {key}, which a {kind} hook does not read.{hint}"))
        for key in ("match", "order"):
            if key in self._wrong:
                raise ValueError(f"its {key} {self._wrong[key]}.")
        handler = self._handler(kind, factory, secrets)
        notes = ReplyNotes(hook_id, self._document.name, self._line)
        self._report_switches("async", "recheck", "effects")
        background = factory.async_hooks if keys.is_async else None
        policy = self._policy(factory.catalog, background is not None)
        selector = Selector(keys.match, for_guard=policy in GUARDING) if keys.match else None
        if selector and selector.errors_at(self._event) and fields.get("failure_policy") is None and not background:
            policy = factory.catalog[self._event].failure_policy  # It can never run, and may be meant to deny.
        return Hook(
            id=hook_id,
            lasting_id=lasting_id,
            event=self._event,
            order=keys.order,
            description=keys.description,
            failure_policy=policy,
            source="config",
            path=self._document.name,
            line=self._line,
            selector=selector,
            runner=HandlerRunner(KwardHook(handler, notes), background),
            target=handler,
            recheck=keys.recheck,
            sends_effects=keys.effects,
        )

    def _handler(self, kind: str, factory: HandlerFactory, secrets: set[str]) -> Handler:
        seconds = deadline(self._seconds(DEFAULT_SECONDS.get(kind, _DEFAULT_SECONDS)))
        if kind == "command":
            return self._command(factory, seconds, secrets)
        if kind == "http":
            return factory.http_hook(self._fields, seconds, secrets)
        if kind == "mcp_tool":
            return factory.mcp_hook(self._fields, seconds)
        return factory.model_hook(kind, self._fields, seconds, MODEL_REPLIES)

    def _command(self, factory: HandlerFactory, seconds: float, secrets: set[str]) -> Handler:
        command = self._fields.get("command")
        for kind, own in TYPES.items():
            key = keys_of(own)[0]
            if command is None and kind != "command" and key in self._fields:
                raise ValueError(f'it has a {key}, so it needs "type": "{kind}".')
        words = split_words(command) if isinstance(command, str) and "\0" not in command else []
        if not words or not words[0]:
            raise ValueError('it needs a command, as one text: "command": "~/hooks/check --strict".')
        operators = _SHELL_WORDS.intersection(words)
        if operators:
            self._advise(self.fault(f"passes {min(operators)} as text, since there is no shell. Use sh -c.", "notice"))
        env = env_in(self._fields)
        secrets.update(secrets_in(env))
        return factory.command_hook(map(os.path.expanduser, words), env, seconds)

    def _policy(self, catalog: Catalog, in_background: bool) -> FailurePolicy:
        policy = self._keys.failure_policy
        if "failure_policy" in self._wrong:
            # Skipping the entry would drop a guard for a typo.
            unknown = unknown_policy(self._fields["failure_policy"])
            self._report(self.fault(f"denies when it fails, until you mend this: {unknown}", "error"))
            policy = "deny"
        guards = catalog[self._event].failure_policy == "deny"
        if in_background and policy in GUARDING:
            self._report(self.fault("is async, so it can never block. Remove async if it is a guard."))
        elif in_background and guards:
            self._advise(self.fault("is async, so its deny is ignored. Remove async if it is a guard.", "notice"))
        elif policy is None and guards:
            advice = 'has no failure_policy, so if it breaks the action goes ahead. Add "failure_policy": "deny".'
            self._advise(self.fault(advice, "notice"))
        return policy or "warn"

    def _seconds(self, default: float) -> float:
        seconds = self._keys.timeout_seconds or default
        if "timeout_seconds" in self._wrong:
            given = self._fields["timeout_seconds"]
            value = float(given) if isinstance(given, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given) else given
            seconds = value if is_positive(value) else default
            wrong = f"has the timeout_seconds {given!r}, read as {seconds:g}. Write a number above 0, without quotes."
            report = self._advise if is_positive(value) or value == 0 else self._report
            report(self.fault(wrong, "notice"))
        elif seconds >= _PLAINLY_MILLISECONDS:
            self._advise(self.fault(f"waits {seconds:g} seconds. timeout_seconds is not in milliseconds.", "notice"))
        return seconds

    def _report_switches(self, *keys: str) -> None:
        for key in keys:
            if key in self._wrong:
                wrong = f"has {key} set to {self._fields[key]!r}, which counts as false. Write true or false."
                self._report(self.fault(wrong))


@dataclass(frozen=True)
class KwardHook:
    """Decides an event by its handler's reply. It lives as long as its generation."""

    handler: Handler
    notes: ReplyNotes

    @property
    def language(self) -> str:
        return self.handler.language

    async def decide(self, event: Event, scope: Scope) -> Decision:
        output = await self.handler.ask(event.to_dict(), scope)
        try:
            return self._read(output, scope)
        except Failure as failure:
            raise (output.standing(failure) if self.language in ("command", "http") else failure) from None

    def _read(self, output: HookOutput, scope: Scope) -> Decision:
        if not output.refuses:
            output.check_status()
        if not output.text:
            return ALLOW
        decision = read_json_decision(output.text.encode(), _TITLES[self.language])
        if decision.decision not in ("deny", "ask"):
            output.check_status()
        reply = JsonReply.parse(output.text)
        if reply:
            self._account_for_the_rest(reply, decision, scope)
        return decision

    def _account_for_the_rest(self, reply: JsonReply, decision: Decision, scope: Scope) -> None:
        unread = reply.fields_besides(_REPLY_KEYS)
        if decision.decision not in ("deny", "ask"):
            reply.check_for_a_hidden_refusal(unread)
        notes = reply.notes(unread, _REPLY_KEYS)
        if reply.fields.get("payload") and decision.decision != "modify":
            notes.append(f"its reply has a payload, which only a modify applies, and says {decision.decision}.")
        self.notes.report(notes, scope)
