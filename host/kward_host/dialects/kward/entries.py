"""Read each entry of a `hooks` section as a hook."""

from __future__ import annotations

import os
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from kward_host.base.config import SECTIONS, Document, deadline, is_positive
from kward_host.base.errors import Diagnostic, Level, Report
from kward_host.base.files import short_digest
from kward_host.base.names import nearest, suggest
from kward_host.base.secret_variables import secrets_in
from kward_host.base.values import to_integer, to_list, to_text
from kward_host.dialects.fields import REMARK_KEYS, env_in
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.kward.hook import MODEL_REPLIES, KwardHook
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.replies import ReplyNotes
from kward_host.handlers.model import DEFAULT_SECONDS
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.patterns import split_words
from kward_host.pipeline.catalog import GUARDING, POLICIES, Catalog, FailurePolicy, unknown_policy
from kward_host.pipeline.hook import Hook, hook_problems
from kward_host.pipeline.selectors import Selector
from kward_host.pipeline.stand_ins import NotLoaded

_COMMON_KEYS = ("type", "id", "description", "order", "match", "failure_policy", "timeout_seconds")
_SWITCHES = ("disabled", "async", "recheck", "effects")
_OWN_KEYS = {
    "command": ("command", "env"),
    "http": ("url", "headers"),
    "prompt": ("prompt", "model"),
    "agent": ("prompt", "model"),
    "mcp_tool": ("server", "tool", "input"),
}
_DEFAULT_SECONDS = 10
_PLAINLY_MILLISECONDS = 1000
_SHELL_WORDS = {"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}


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
        self._report = report
        self._advise = advise

    def fault(self, message: str, level: Level = "warning") -> Diagnostic:
        return Diagnostic(f"{self._label} {message}", self._document.name, self._line, level)

    def ids(self, number: int, seen: Counter[str]) -> tuple[str, str | None]:
        """Its id, and for a default one a lasting id, which goes by what it runs. `seen` counts equal entries."""
        fields = self._fields if isinstance(self._fields, dict) else {}
        if fields.get("id") is not None:
            return to_text(fields["id"]), None
        runs = short_digest(repr([fields.get(keys[0]) for keys in _OWN_KEYS.values()]))[:6]
        seen[runs] += 1
        return f"config:{self._event}:{number}", f"{self._document.name}:{self._event}:{runs}-{seen[runs]}"

    def hook(self, factory: HandlerFactory, secrets: set[str], hook_id: str, lasting_id: str | None) -> Hook | None:
        """None for a disabled entry. Raises ValueError for a malformed one."""
        fields = self._fields
        if not isinstance(fields, dict):
            raise ValueError('it must be a command, or an object such as {"command": "..."}.')
        if self._switch("disabled"):
            return None
        if "hooks" in fields or "matcher" in fields:
            raise ValueError('it is in another agent\'s format. Write {"command": "...", "match": {"tool": "..."}}.')
        kind = to_text(fields.get("type")) or "command"
        if kind not in _OWN_KEYS:
            raise ValueError(f"its type {kind} is not supported. Use {', '.join(_OWN_KEYS)}.{suggest(kind, _OWN_KEYS)}")
        known = (*_COMMON_KEYS, *_SWITCHES, *_OWN_KEYS[kind])
        for key in (key for key in fields if key not in known):
            self._report(self.fault(f"has the key {key}, which a {kind} hook does not read.{suggest(key, known)}"))
        if not isinstance(fields.get("match"), dict | None):
            raise ValueError('its match must be an object, such as {"tool": "write_file"}.')
        try:
            order = to_integer(100 if fields.get("order") is None else fields["order"])
        except ValueError as error:
            raise ValueError(f"its order {error}.") from None
        handler = self._handler(kind, factory, secrets)
        notes = ReplyNotes(hook_id, self._document.name, self._line)
        background = factory.async_hooks if self._switch("async") else None
        policy = self._policy(factory.catalog, background is not None)
        selector = Selector(fields["match"], for_guard=policy in GUARDING) if fields.get("match") else None
        if selector and selector.errors_at(self._event) and fields.get("failure_policy") is None and not background:
            policy = factory.catalog[self._event].failure_policy  # It can never run, and may be meant to deny.
        return Hook(
            id=hook_id,
            lasting_id=lasting_id,
            event=self._event,
            order=order,
            description=to_text(fields.get("description")),
            failure_policy=policy,
            source="config",
            path=self._document.name,
            line=self._line,
            selector=selector,
            runner=HandlerRunner(KwardHook(handler, notes), background),
            target=handler,
            recheck=self._switch("recheck"),
            sends_effects=self._switch("effects"),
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
        for kind, (key, *_) in _OWN_KEYS.items():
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
        policy: FailurePolicy | None = self._fields.get("failure_policy")
        if policy is not None and policy not in POLICIES:
            # Skipping the entry would drop a guard for a typo.
            self._report(self.fault(f"denies when it fails, until you mend this: {unknown_policy(policy)}", "error"))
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
        given = self._fields.get("timeout_seconds")
        if given is None:
            return default
        value = float(given) if isinstance(given, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given) else given
        seconds = value if is_positive(value) else default
        if not is_positive(given):
            wrong = f"has the timeout_seconds {given!r}, read as {seconds:g}. Write a number above 0, without quotes."
            is_understood = is_positive(value) or value == 0
            report = self._advise if is_understood else self._report
            report(self.fault(wrong, "notice"))
        elif seconds >= _PLAINLY_MILLISECONDS:
            self._advise(self.fault(f"waits {seconds:g} seconds. timeout_seconds is not in milliseconds.", "notice"))
        return seconds

    def _switch(self, key: str) -> bool:
        value = self._fields.get(key)
        if to_text(value) not in ("true", "false", ""):
            self._report(self.fault(f"has {key} set to {value!r}, which counts as false. Write true or false."))
        return to_text(value) == "true"
