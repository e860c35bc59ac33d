"""Which built-in rules the config turns on, and with which options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import HostError
from kward_host.base.spelling import suggest
from kward_host.plugins.python.plugin import Plugin

Options = dict[str, list[str]]

_PATH_OPTIONS = ("paths", "allow")


def built_in_rules() -> Mapping[str, Any]:
    """Each rule's module, by the rule's name. A host with no rule is spared their import."""
    from kward_host.rules import RULES

    return RULES


def rule_plugins(config: Document) -> list[Plugin]:
    """Raises HostError."""
    return [built_in_rules()[name].plugin(**options) for name, options in chosen_rules(config).items()]


def chosen_rules(config: Document) -> dict[str, Options]:
    """The rules that are on, each with all its options. Raises HostError, since a misspelt guard must not vanish."""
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


def _options(config: Document, rule: str, given: Mapping[str, Any]) -> Options:
    from kward_host.effects.globs import path_globs

    options: Options = dict(built_in_rules()[rule].OPTIONS)
    for name, value in given.items():
        if name not in options:
            offered = f"It has: {', '.join(options)}." if options else "It has none."
            raise _refusal(config, f"gives {rule} the unknown option {name}. {offered}")
        values = [value] if isinstance(value, str) else value
        if not isinstance(values, list) or not all(isinstance(each, str) and each for each in values):
            raise _refusal(config, f"must give the option {name} of {rule} a list of texts.")
        for spaced in (each for each in values if each != each.strip()):
            raise _refusal(config, f"gives the option {name} of {rule} {spaced!r}. Remove the space around it.")
        try:
            path_globs(tuple(values) if name in _PATH_OPTIONS else (), "/", "/")
        except ValueError as error:
            raise _refusal(config, f"gives the option {name} of {rule} a glob that cannot be used: {error}.") from None
        options[name] = list(values)
    return options


def _refusal(config: Document, problem: str) -> HostError:
    return HostError(str(config.fault(f"kward_host.rules {problem}", "kward_host", "rules")))
