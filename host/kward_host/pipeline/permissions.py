"""Kward's permission policy, which has the last word on a tool call."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from kward_host.base.config import Document
from kward_host.base.errors import HostError
from kward_host.base.names import suggest
from kward_host.base.values import to_list, to_text
from kward_host.patterns import PatternError, Regexp
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.selectors import path_spellings

_RULE_KEYS = ("tool", "source", "path", "command", "host")
_WORKSPACE_WRITES = ("write_file", "edit_file", "git_commit")
_RISKY_SOURCES = ("web", "plugin", "mcp")

Rule = dict[str, Regexp]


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
            self._rules = {word: self._read_rules(word) for word in ("deny", "ask", "allow")}
            scoped = section.get("write_scopes") is not None
            self._scopes = [_compile(scope) for scope in self._list("write_scopes")] if scoped else None

    def decide(self, call: Mapping[str, Any], workspace: str) -> Decision:
        """`call` is the final payload of `tool_call_before`."""
        if not self._enabled:
            return ALLOW
        try:
            word, reason = self._decide(call, workspace)
        except PatternError as error:
            word, reason = "deny", f"a permission rule cannot be evaluated, {error}"
        return ALLOW if word == "allow" else Decision(word, f"{reason}: {call['tool_name']}")

    def _decide(self, call: Mapping[str, Any], workspace: str) -> tuple[str, str]:
        tool, facts = call["tool_name"], _facts(call, workspace)
        # Any spelling of a path can forbid. Only the real one can permit, or `src/../.env` would count as `src/**`.
        real = facts | {"path": facts["path"][-1:]}
        if _any_rule(self._rules["deny"], facts):
            return "deny", "matched deny rule"
        if _any_rule(self._rules["ask"], facts):
            return "ask", "matched ask rule"
        if _any_rule(self._rules["allow"], real):
            return "allow", ""
        if tool not in (*_WORKSPACE_WRITES, "run_shell_command") and call["source"] not in _RISKY_SOURCES:
            return "allow", ""
        if self._mode in ("read-only", "deny-by-default"):
            return "deny", f"{self._mode} mode"
        if tool in _WORKSPACE_WRITES and not self._in_write_scopes(call, workspace):
            return "deny", "path outside write scopes"
        if self._mode == "workspace-write" and tool in _WORKSPACE_WRITES:
            return "allow", ""
        return "ask", "approval required"

    def _in_write_scopes(self, call: Mapping[str, Any], workspace: str) -> bool:
        if self._scopes is None:
            return True
        paths = to_list(call["arguments"].get("paths" if call["tool_name"] == "git_commit" else "path"))
        real = [_spellings(path, workspace)[-1] for path in paths]
        return bool(real) and all(any(scope.search(path) for scope in self._scopes) for path in real)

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


def _compile(pattern: Any) -> Regexp:
    wildcards = {"**": ".*", "*": "[^/]*"}
    parts = (wildcards.get(part) or re.escape(part) for part in re.split(r"(\*\*|\*)", to_text(pattern)))
    return Regexp(rf"\A{''.join(parts)}\z")


def _spellings(path: Any, workspace: str) -> list[str]:
    """The last is the real one."""
    return list(path_spellings(to_text(path), workspace, from_root=False))


def _facts(call: Mapping[str, Any], workspace: str) -> dict[str, list[str]]:
    arguments = call["arguments"]
    path, command, url = (arguments.get(key) for key in ("path", "command", "url"))
    try:
        host = urlsplit(to_text(url)).hostname if call["source"] == "web" else None
    except ValueError:
        host = None
    return {
        "tool": [call["tool_name"]],
        "source": [call["source"]],
        "path": [] if path is None else _spellings(path, workspace),
        "command": [] if command is None else [to_text(command)],
        "host": [host] if host else [],
    }


def _any_rule(rules: Iterable[Rule], facts: Mapping[str, list[str]]) -> bool:
    return any(all(any(map(pattern.search, facts[key])) for key, pattern in rule.items()) for rule in rules)
