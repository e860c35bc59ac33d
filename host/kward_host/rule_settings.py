"""Which built-in rules the config turns on, and with which options."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import HostError
from kward_host.base.spelling import suggest
from kward_host.plugins.python.plugin import Plugin

Options = dict[str, list[str]]


def built_in_rules() -> Mapping[str, Any]:
    """Each rule's module, by the rule's name. A host with no rule is spared their import."""
    from kward_host.rules import RULES

    return RULES


def rule_plugins(chosen: Mapping[str, Options]) -> list[Plugin]:
    return [built_in_rules()[name].plugin(**options) for name, options in chosen.items()]


def chosen_rules(config: Document, added: Sequence[Document] = ()) -> dict[str, Options]:
    """The rules that are on, each with all its options. Raises HostError, since a misspelt guard must not vanish.

    The bundles' configs in `added` only tighten: `allow` stays the user's, and every other option names more to guard.
    """
    own = _rules_in(config)
    chosen = dict(own)
    for document in added:
        for name, options in _rules_in(document).items():
            before = chosen.get(name, options)
            chosen[name] = {key: list(dict.fromkeys([*before[key], *options[key]])) for key in options}
            if "allow" in options:
                chosen[name]["allow"] = [each for each in before["allow"] if name in own or each in options["allow"]]
    return chosen


def _rules_in(config: Document) -> dict[str, Options]:
    given = config.section("kward_host").get("rules")
    if isinstance(given, list) and all(isinstance(name, str) for name in given):
        given = dict.fromkeys(given, True)
    if not isinstance(given, dict | None):
        raise _refusal(
            config, 'must be a list such as ["git", "secrets"], or an object that gives each rule\'s options.'
        )
    chosen = {}
    for name, value in (given or {}).items():
        rules = built_in_rules()
        if name not in rules:
            raise _refusal(config, f"has {name}, which is none of {', '.join(rules)}.{suggest(name, rules)}")
        if not isinstance(value, bool | dict):
            raise _refusal(config, f"must give {name} an object of options, true or false.")
        if value is not False:
            chosen[name] = _options(config, name, {} if value is True else value)
    return chosen


def unnamed_rules(config: Document, added: Sequence[Document]) -> list[str]:
    """Those that are off only because the config names others, as one from before they existed does.

    A rule that one of the bundles' configs in `added` turns on is not off.
    """
    given = config.section("kward_host").get("rules")
    chosen = chosen_rules(config, added)
    return [name for name in built_in_rules() if name not in given and name not in chosen] if given else []


def _options(config: Document, rule: str, given: Mapping[str, Any]) -> Options:
    module = built_in_rules()[rule]
    options: Options = dict(module.OPTIONS)
    kinds = {"paths": "paths", **getattr(module, "KINDS", {})}
    for name, value in given.items():
        if name not in options:
            raise _refusal(config, f"gives {rule} the unknown option {name}. It has: {', '.join(options)}.")
        values = [value] if isinstance(value, str) else value
        if not isinstance(values, list) or not all(isinstance(each, str) and each for each in values):
            raise _refusal(config, f"must give the option {name} of {rule} a list of texts.")
        for spaced in (each for each in values if each != each.strip()):
            raise _refusal(config, f"gives the option {name} of {rule} {spaced!r}. Remove the space around it.")
        for text in values:
            if fault := _fault(text, kinds.get(name, "commands and paths")):
                raise _refusal(config, f"gives the option {name} of {rule} {fault}.")
        options[name] = list(values)
    return options


def _fault(text: str, kind: str) -> str | None:
    from kward_host.effects.globs import path_globs
    from kward_host.effects.runs import command_pattern
    from kward_host.rules._shared import is_path

    try:
        path_globs((text,) if kind in ("paths", "commands and paths") else (), "/", "/")
    except ValueError as error:
        return f"a glob that cannot be used: {error}"
    try:
        if kind == "commands" or (kind == "commands and paths" and not is_path(text)):
            command_pattern(text)
    except ValueError as error:
        return f"the command {text!r}, which cannot be used: {error}"
    return None


def _refusal(config: Document, problem: str) -> HostError:
    return HostError(str(config.fault(f"kward_host.rules {problem}", "kward_host", "rules")))
