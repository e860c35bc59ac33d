"""Kward's permission policy, which has the last word on a tool call."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from kward_host.base.config import Document
from kward_host.base.errors import HostError
from kward_host.base.names import suggest
from kward_host.base.values import to_list, to_text
from kward_host.patterns import PatternError, Regexp
from kward_host.pipeline.decision import ALLOW, Decision, DecisionName
from kward_host.pipeline.event import Event
from kward_host.pipeline.selectors import home_spellings, path_spellings, repository_spellings

KEYS = ("enabled", "mode", "deny", "ask", "allow", "write_scopes")
MODES = ("ask", "workspace-write", "read-only", "deny-by-default")
RULE_LISTS = ("deny", "ask", "allow")
_RULE_KEYS = ("tool", "source", "path", "command", "host")
_WORKSPACE_WRITES = ("write_file", "edit_file", "git_commit")
_RISKY_SOURCES = ("web", "plugin", "mcp")


class _Pattern(NamedTuple):
    regexp: Regexp
    from_home: bool  # It starts with `~/`.


Rule = dict[str, _Pattern]


class Permissions:
    """The `permissions` section of one generation's config."""

    def __init__(self, document: Document) -> None:
        self._document = document
        section = document.section("permissions")
        self._enabled = section.get("enabled", False)
        if not isinstance(self._enabled, bool):
            raise self._refusal("enabled", "must be true or false, without quotes.")
        if self._enabled:
            self._mode = section.get("mode", "ask")
            self._rules = {word: self._read_rules(word) for word in RULE_LISTS}
            scoped = section.get("write_scopes") is not None
            self._scopes = [_compile(scope) for scope in self._list("write_scopes")] if scoped else None

    def decide(self, event: Event) -> Decision:
        """`event` is `tool_call_before`, with its final payload."""
        if not self._enabled:
            return ALLOW
        try:
            word, reason = self._decide(_Call(event))
        except PatternError as error:
            word, reason = "deny", f"a permission rule cannot be evaluated, {error}"
        return ALLOW if word == "allow" else Decision(word, f"{reason}: {event['tool_name']}")

    def _decide(self, call: _Call) -> tuple[DecisionName, str]:
        if any(map(call.is_forbidden_by, self._rules["deny"])):
            return "deny", "matched deny rule"
        if any(map(call.is_forbidden_by, self._rules["ask"])):
            return "ask", "matched ask rule"
        if any(map(call.is_permitted_by, self._rules["allow"])):
            return "allow", ""
        if call.tool not in (*_WORKSPACE_WRITES, "run_shell_command") and call.source not in _RISKY_SOURCES:
            return "allow", ""
        if self._mode in ("read-only", "deny-by-default"):
            return "deny", f"{self._mode} mode"
        if call.tool in _WORKSPACE_WRITES and self._scopes is not None and not call.writes_within(self._scopes):
            return "deny", "path outside write scopes"
        if self._mode == "workspace-write" and call.tool in _WORKSPACE_WRITES:
            return "allow", ""
        return "ask", "approval required"

    def _read_rules(self, word: str) -> list[Rule]:
        rules = self._list(word)
        for rule in rules:
            if not isinstance(rule, dict):
                raise self._refusal(word, 'must hold objects, as in {"tool": "run_shell_command"}.')
            unknown = rule.keys() - _RULE_KEYS
            if unknown:
                key = min(unknown)
                raise self._refusal(word, f"has a rule with the unknown key {key}.{suggest(key, _RULE_KEYS)}")
        return [{key: _compile(pattern) for key, pattern in rule.items()} for rule in rules if rule]

    def _list(self, key: str) -> list[Any]:
        return to_list(self._document.section("permissions").get(key))

    def _refusal(self, key: str, problem: str) -> HostError:
        return HostError(str(self._document.fault(f"permissions.{key} {problem}", "permissions", key)))


def _compile(pattern: Any) -> _Pattern:
    wildcards, text = {"**": ".*", "*": "[^/]*"}, to_text(pattern)
    parts = (wildcards.get(part) or re.escape(part) for part in re.split(r"(\*\*|\*)", text))
    return _Pattern(Regexp(rf"\A{''.join(parts)}\z"), text.startswith("~/"))


class _Call:
    """One tool call, as the rules see it.

    Any spelling of a path can forbid. Only the real one can permit, or `src/../.env` would count as `src/**`.
    """

    def __init__(self, event: Event) -> None:
        self.tool: str = event["tool_name"]
        self.source: str = event["source"]
        self._event = event
        self._arguments: Mapping[str, Any] = event["arguments"]
        self._workspace = to_text(event.workspace.get("root"))
        self._facts = {"tool": [self.tool], "source": [self.source], "host": self._hosts()}
        self._facts["command"] = self._argument("command")

    def is_forbidden_by(self, rule: Rule) -> bool:
        """Another agent's search counts as its own tool, and as `read_file` of each path that it reads."""
        if "path" not in rule:
            return self._fits(rule)
        if self._fits(rule) and self._any_spelling_fits(rule["path"], self._argument("path") + self._listed()):
            return True
        if not self._event.turn.get("searches"):
            return False
        applies = self._fits(rule) or self._fits(rule, tool=["read_file"])
        return applies and self._any_spelling_fits(rule["path"], self._event.effects.reads)

    def is_permitted_by(self, rule: Rule) -> bool:
        if "path" not in rule:
            return self._fits(rule)
        return self._fits(rule) and any(self._really_fits(rule["path"], path) for path in self._argument("path"))

    def writes_within(self, scopes: Sequence[_Pattern]) -> bool:
        paths = to_list(self._arguments.get("paths" if self.tool == "git_commit" else "path"))
        return bool(paths) and all(any(self._really_fits(scope, to_text(path)) for scope in scopes) for path in paths)

    def _fits(self, rule: Rule, **instead: list[str]) -> bool:
        """Whether all of the rule but its path fits."""
        facts = self._facts | instead
        return all(any(map(pattern.regexp.search, facts[key])) for key, pattern in rule.items() if key != "path")

    def _any_spelling_fits(self, pattern: _Pattern, paths: Iterable[str]) -> bool:
        """A search of the folder `keys` meets `keys/**`."""
        searches_folders = "searches" in self._event.turn
        for path in paths:
            spellings = [*self._spellings(pattern, path), *repository_spellings(path, self._workspace)]
            if searches_folders and os.path.isdir(os.path.join(self._workspace, path)):
                spellings += [f"{spelling.rstrip('/')}/" for spelling in spellings if spelling != "."]
            if any(map(pattern.regexp.search, spellings)):
                return True
        return False

    def _really_fits(self, pattern: _Pattern, path: str) -> bool:
        return bool(pattern.regexp.search(self._spellings(pattern, path)[-1]))

    def _spellings(self, pattern: _Pattern, path: str) -> list[str]:
        """The last is the real one."""
        if pattern.from_home:
            return list(home_spellings(path, self._workspace))
        return list(path_spellings(path, self._workspace, from_root=False))

    def _argument(self, name: str) -> list[str]:
        value = self._arguments.get(name)
        return [] if value is None else [to_text(value)]

    def _listed(self) -> list[str]:
        return [to_text(folder) for folder in to_list(self._event.turn.get("lists"))]

    def _hosts(self) -> list[str]:
        try:
            host = urlsplit(to_text(self._arguments.get("url"))).hostname if self.source == "web" else None
        except ValueError:
            host = None
        return [host] if host else []
