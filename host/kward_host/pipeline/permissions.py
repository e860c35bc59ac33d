"""Kward's permission policy, which has the last word on a tool call."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, get_args
from urllib.parse import urlsplit

from kward_host.base.config import Document, Switch, Text, keys_of, unread_keys
from kward_host.base.errors import HostError
from kward_host.base.values import to_list, to_text
from kward_host.patterns import PatternError, Regexp
from kward_host.pipeline.decision import ALLOW, Decision, DecisionName
from kward_host.pipeline.event import Event
from kward_host.pipeline.selecting import mcp_names
from kward_host.pipeline.selecting.spellings import any_fits, every_spelling, real_spelling

if TYPE_CHECKING:
    from kward_host.effects.shell.written import WrittenCommand

Mode = Literal["ask", "workspace-write", "read-only", "deny-by-default"]
MODES = get_args(Mode)
RULE_LISTS = ("deny", "ask", "allow")
_WORKSPACE_WRITES = ("write_file", "edit_file", "git_commit")
_OPERATORS = re.compile(r"([|;&<>()\n]+)")
_RISKY_SOURCES = ("web", "plugin", "mcp")


@dataclass
class RuleKeys:
    """The patterns that a rule may have."""

    tool: Text | None = None
    source: Text | None = None
    path: Text | None = None
    command: Text | None = None
    host: Text | None = None


@dataclass
class PolicyKeys:
    """The `permissions` section, as it should be written. `Permissions` forgives more, as Kward does."""

    enabled: Switch | None = None
    mode: Mode = "ask"
    deny: tuple[RuleKeys, ...] = ()
    ask: tuple[RuleKeys, ...] = ()
    allow: tuple[RuleKeys, ...] = ()
    write_scopes: tuple[Text, ...] | None = None


class _Pattern:
    """In Kward's patterns, `*` stops at a slash and `**` at the end of a line."""

    def __init__(self, source: Any) -> None:
        self.source = to_text(source)
        self.regexp = _compiled(self.source, "[^/]*", ".*")

    @cached_property
    def for_forbidding(self) -> Regexp:
        """For a command, in which a slash or a line end must not end the match.

        One with an operator, such as `curl * | sh`, may also be a part of a longer call.
        """
        whole = _compiled(_spaced(_unquoted(self.source)), "(?m:.*)", "(?m:.*)")
        if not _OPERATORS.search(self.source):
            return whole
        return Regexp(rf"(?:\A|[;&|(\n] ){whole.source[2:-2]}(?:\z| [;&|)<>\n])")

    @cached_property
    def for_permitting(self) -> Regexp:
        """For one command of a shell call, whose quotes are gone."""
        return _compiled(_unquoted(self.source), "[^/]*", ".*")

    @cached_property
    def for_wrapped(self) -> list[Regexp]:
        """What it says of the commands that its own command starts: `bundle exec rspec*` names `rspec*`."""
        words = _unquoted(self.source).split()
        endings = [" ".join([os.path.basename(word), *words[index + 1 :]]) for index, word in enumerate(words)]
        return [_compiled(ending, ".*", ".*") for ending in endings[1:] if ending[:1].isalnum()]


Rule = dict[str, _Pattern]


class Permissions:
    """The `permissions` section of one generation's config."""

    def __init__(self, document: Document) -> None:
        self._document = document
        section = document.section("permissions")
        enabled = section.get("enabled")
        if not isinstance(enabled, bool | None):
            raise self._refusal("enabled", "must be true or false, without quotes.")
        self._enabled = enabled is True
        self._rules = {word: self._read_rules(word) if word in lists_in_force(section) else [] for word in RULE_LISTS}
        self._mode = section.get("mode", PolicyKeys.mode)
        scoped = section.get("write_scopes") is not None
        self._scopes = [_Pattern(scope) for scope in self._list("write_scopes")] if scoped else None
        self._added: list[Permissions] = []

    def tighten(self, documents: Iterable[Document]) -> None:
        """Have a call pass their policies too. Only the user's own `allow` rules permit. Raises HostError."""
        for document in documents:
            added, section = Permissions(document), document.section("permissions")
            if self._enabled and section.get("enabled") is None and ("mode" in section or added._scopes is not None):
                added._enabled, added._mode = True, section.get("mode", self._mode)
            added._rules["allow"] = self._rules["allow"]
            self._added.append(added)

    def decide(self, event: Event) -> Decision:
        """`event` is `tool_call_before`, with its final payload."""
        decision = self._decide_alone(event)
        for added in self._added:
            decision = max(decision, added._decide_alone(event), key=lambda each: -RULE_LISTS.index(each.decision))
        return decision

    def _decide_alone(self, event: Event) -> Decision:
        if not (self._enabled or self._rules["deny"] or self._rules["ask"]):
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
        if doubt := next(filter(None, map(call.doubt_about, (*self._rules["deny"], *self._rules["ask"]))), None):
            return "ask", f"may match a deny or ask rule, since {doubt}"
        if not self._enabled or call.is_permitted_by(self._rules["allow"]):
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
            for key, hint in sorted(unread_keys(rule, keys_of(RuleKeys)).items()):
                raise self._refusal(word, f"has a rule with the unknown key {key}.{hint}")
        return [{key: _Pattern(pattern) for key, pattern in rule.items()} for rule in rules if rule]

    def _list(self, key: str) -> list[Any]:
        return to_list(self._document.section("permissions").get(key))

    def _refusal(self, key: str, problem: str) -> HostError:
        return HostError(str(self._document.fault(f"permissions.{key} {problem}", "permissions", key)))


def lists_in_force(section: Mapping[str, Any]) -> Sequence[str]:
    """Whoever has written a rule that forbids wants it obeyed, also without `enabled`."""
    return {True: RULE_LISTS, None: ("deny", "ask")}.get(section.get("enabled"), ())


def _without(key: str, rule: Rule) -> Rule:
    return {each: pattern for each, pattern in rule.items() if each != key}


def _compiled(source: str, one_star: str, two_stars: str) -> Regexp:
    wildcards = {"*": one_star, "**": two_stars}
    parts = (wildcards.get(part) or re.escape(part) for part in re.split(r"(\*\*|\*)", source))
    return Regexp(rf"\A{''.join(parts)}\z")


@lru_cache(maxsize=4096)
def _path_matcher(source: str) -> Callable[[str], object]:
    return _Pattern(source).regexp.search


def _spaced(text: str) -> str:
    """With one space on each side of an operator, however it was written."""
    return " ".join(part.strip(" \t") for part in _OPERATORS.split(text)).strip(" ")


def _unquoted(text: str) -> str:
    return re.sub("[\"']", "", text)


class _Call:
    """One tool call, as the rules see it.

    Any spelling of a path can forbid. Only the real one can permit, or `src/../.env` would count as `src/**`.
    """

    def __init__(self, event: Event) -> None:
        self.tool: str = event["tool_name"]
        self.source: str = event["source"]
        self.event = event
        self._arguments: Mapping[str, Any] = event["arguments"]
        self._workspace = to_text(event.workspace.get("root"))
        self._facts = {"tool": [self.tool], "source": [self.source], "host": self._hosts()}
        self._facts["command"] = self._argument("command")
        self._is_shell = self.tool == "run_shell_command" and isinstance(self._arguments.get("command"), str)

    def is_forbidden_by(self, rule: Rule) -> bool:
        """Another agent's search counts as its own tool, and as `read_file` of each path that it reads."""
        if self._is_shell and "command" in rule:
            commands = rule["command"].for_forbidding
            return self._fits_but_for_the_command(rule) and any(map(commands.search, self._command_spellings))
        if "path" not in rule:
            return self._fits(rule)
        if self._fits(rule) and self._any_spelling_fits(rule["path"], self._argument("path") + self._listed()):
            return True
        if not self.event.turn.get("searches"):
            return False
        applies = self._fits(rule) or self._fits(rule, tool=["read_file"])
        return applies and self._any_spelling_fits(rule["path"], self.event.effects.reads)

    def doubt_about(self, rule: Rule) -> str | None:
        """Why a rule that does not fit may forbid the call all the same."""
        if "tool" in rule and mcp_names.may_be_named([rule["tool"].source], self.event):
            return mcp_names.WHY_UNSURE if self.is_forbidden_by(_without("tool", rule)) else None
        return self.event.effects.why_unsure if self._may_run_unseen(rule) else None

    def _may_run_unseen(self, rule: Rule) -> bool:
        """Whether the rule's program is in a part of the command that cannot be worked out."""
        if not (self._is_shell and "command" in rule and self._fits_but_for_the_command(rule)):
            return False
        effects, words = self.event.effects, re.match(r"[\w .:-]*", rule["command"].source)
        leading = [word for word in words[0].split() if word[0] != "-"] if words else []
        if not leading or effects.unseen():
            return bool(effects.unparsed)
        is_in_unread_text = any(leading[0] in text for text in effects.unparsed)
        pattern = " ".join(leading)
        return is_in_unread_text or any(
            command.may_fit(pattern) and not (command.certain and command.fits(pattern)) for command in effects.commands
        )

    def is_permitted_by(self, rules: Sequence[Rule]) -> bool:
        for_commands = [rule for rule in rules if self._is_shell and "command" in rule]
        patterns = [rule["command"] for rule in for_commands if self._fits_but_for_the_command(rule)]
        whole_call = (rule for rule in rules if rule not in for_commands and self._fits(rule))
        return any(map(self._has_the_path_of, whole_call)) or (bool(patterns) and self._covers_each_command(patterns))

    def writes_within(self, scopes: Sequence[_Pattern]) -> bool:
        paths = to_list(self._arguments.get("paths" if self.tool == "git_commit" else "path"))
        return bool(paths) and all(any(self._really_fits(scope, to_text(path)) for scope in scopes) for path in paths)

    @cached_property
    def _command_spellings(self) -> list[str]:
        """The whole text, and each command that may run, also without its options, as `git -C lib push` has."""
        spellings = [_unquoted(self._arguments["command"])]
        for command in self.event.effects.commands:
            spellings += [_unquoted(str(command)), " ".join([command.program, *command.operands])]
        return list(map(_spaced, [*spellings, *(command.words for command in self._written_commands or ())]))

    @cached_property
    def _written_commands(self) -> list[WrittenCommand] | None:
        from kward_host.effects.shell.written import written_commands

        return written_commands(self._arguments["command"])

    def _covers_each_command(self, patterns: Sequence[_Pattern]) -> bool:
        """They are judged as written, since `./git` and `PAGER=x git` are not what `git *` permits."""
        if any(pattern.source == self._arguments["command"] for pattern in patterns):
            return True
        used: list[_Pattern] = []
        for words, outputs in self._written_commands or ():
            text = _unquoted(" ".join([words, *outputs]))
            candidates = (pattern for pattern in patterns if not outputs or ">" in pattern.source)
            covering = [pattern for pattern in candidates if pattern.for_permitting.search(text)]
            if not covering:
                return False
            used += covering
        effects = self.event.effects
        permitted = [*(each.for_permitting for each in patterns), *(one for each in used for one in each.for_wrapped)]
        wrapped = (_unquoted(str(command)) for command in effects.commands if command.is_wrapped)
        covers_wrapped = all(any(regexp.search(command) for regexp in permitted) for command in wrapped)
        return bool(used) and covers_wrapped and not effects.unparsed

    def _has_the_path_of(self, rule: Rule) -> bool:
        return "path" not in rule or any(self._really_fits(rule["path"], path) for path in self._argument("path"))

    def _fits_but_for_the_command(self, rule: Rule) -> bool:
        """A shell call has no path."""
        return "path" not in rule and self._fits(_without("command", rule))

    def _fits(self, rule: Rule, **instead: list[str]) -> bool:
        """Whether all of the rule but its path fits."""
        facts = self._facts | instead
        if "tool" in rule and mcp_names.is_named([rule["tool"].source], self.event):
            rule = _without("tool", rule)
        return all(any(map(pattern.regexp.search, facts[key])) for key, pattern in rule.items() if key != "path")

    def _any_spelling_fits(self, pattern: _Pattern, paths: Iterable[str]) -> bool:
        """A search of the folder `keys` meets `keys/**`."""
        searches_folders = "searches" in self.event.turn
        for path in paths:
            spellings = list(every_spelling(pattern.source, path, self._workspace))
            if searches_folders and os.path.isdir(os.path.join(self._workspace, path)):
                spellings += [f"{spelling.rstrip('/')}/" for spelling in spellings if spelling != "."]
            if any_fits(_path_matcher, pattern.source, spellings, self._workspace):
                return True
        return False

    def _really_fits(self, pattern: _Pattern, path: str) -> bool:
        spelling = real_spelling(pattern.source, path, self._workspace)
        return any_fits(_path_matcher, pattern.source, [spelling], self._workspace)

    def _argument(self, name: str) -> list[str]:
        value = self._arguments.get(name)
        return [] if value is None else [to_text(value)]

    def _listed(self) -> list[str]:
        return [to_text(folder) for folder in to_list(self.event.turn.get("lists"))]

    def _hosts(self) -> list[str]:
        try:
            host = urlsplit(to_text(self._arguments.get("url"))).hostname if self.source == "web" else None
        except ValueError:
            host = None
        return [host] if host else []
