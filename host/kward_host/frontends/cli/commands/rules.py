"""`kward-host rules`: list the built-in rules, and turn them on and off. It loads no plugin."""

from __future__ import annotations

from typing import Any

import click

from kward_host.base.config import Document
from kward_host.base.errors import UsageError
from kward_host.base.files import locked, parse_object, read_bytes, write_json
from kward_host.base.home import Home
from kward_host.base.spelling import suggest
from kward_host.base.values import thaw
from kward_host.bundles.store import active_configs
from kward_host.frontends.cli.support.options import json_option
from kward_host.frontends.shared.terminal import output
from kward_host.frontends.shared.terminal.text import one_line
from kward_host.pipeline.audit.switches import audit_switch
from kward_host.pipeline.switches.disabled import Disabled
from kward_host.rule_settings import built_in_rules, chosen_rules

_ALL = "all"


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List the built-in rules, or turn them on and off.

    \b
      kward-host rules on git secrets
      kward-host rules on all
      kward-host rules off publish
    """
    if context.invoked_subcommand is None:
        context.invoke(list_rules, as_json=as_json)


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """List each rule, with its state and its options."""
    home = Home.of_user()
    config = Document.read(home.config, output.show_diagnostic)
    chosen = chosen_rules(config, active_configs(home))
    disabled = Disabled(home.disabled, output.show_diagnostic).current()
    observed = config.section("kward_host").get("observe") or ()
    found = []
    for name, rule in built_in_rules().items():
        state = "off" if name not in chosen else "disabled" if name in disabled else "on"
        state = "observed" if state == "on" and isinstance(observed, list) and name in observed else state
        found.append({"name": name, "state": state, "summary": rule.SUMMARY, "options": chosen.get(name, rule.OPTIONS)})
    if as_json:
        output.write_json(found)
        return
    output.write_table(
        ("RULE", "STATE", "WHAT IT DOES"), [(row["name"], row["state"], row["summary"]) for row in found]
    )
    for name, options in chosen.items():
        for option, values in options.items():
            if values:
                output.write(one_line(f"{name}.{option}: {', '.join(values)}"))
    if not chosen:
        output.write("\nTo turn them on: kward-host rules on all")


@rules.command()
@click.argument("names", nargs=-1, required=True, metavar="RULE...|all")
def on(names: tuple[str, ...]) -> None:
    """Turn rules on, in your config. Hosts that watch their files obey at once."""
    _switch(names, turn_on=True)


@rules.command()
@click.argument("names", nargs=-1, required=True, metavar="RULE...|all")
def off(names: tuple[str, ...]) -> None:
    """Turn rules off, in your config. That drops the options that you gave them."""
    _switch(names, turn_on=False)


def _switch(names: tuple[str, ...], *, turn_on: bool) -> None:
    known = list(built_in_rules())
    for name in names:
        if name not in (*known, _ALL):
            raise UsageError(f"There is no rule {name}, only {', '.join(known)}.{suggest(name, known)}")
    wanted = known if _ALL in names else list(dict.fromkeys(names))
    changed = switch_rules(wanted, turn_on=turn_on)
    home = Home.of_user()
    still_on = () if turn_on else chosen_rules(Document.read(home.config, lambda _: None), active_configs(home))
    for name in wanted:
        if name in still_on:
            output.write(f"The rule {name} stays on, since a bundle turns it on. See: kward-host bundle list")
        else:
            output.write(f"The rule {name} is {'now' if name in changed else 'already'} {'on' if turn_on else 'off'}.")


def switch_rules(names: list[str], *, turn_on: bool) -> list[str]:
    """Returns those that it changed. The config then says which rules are on, so no `install` overrules it."""
    home = Home.of_user()
    with locked(home.config):
        config = _read_for_rewriting(home)
        before, section = chosen_rules(config), thaw(config.section("kward_host"))
        changed = [name for name in names if (name in before) != turn_on]
        if changed or "rules" not in section:
            section["rules"] = _switched(section.get("rules") or [], changed, turn_on)
            write_json(home.config, thaw(config.values) | {"kward_host": section}, keep_mode=True)
    for name in changed:
        audit_switch(home, output.show_diagnostic, "enable" if turn_on else "disable", name)
    return changed


def _read_for_rewriting(home: Home) -> Document:
    data = read_bytes(home.config)
    if data is None:
        return Document(str(home.config), {})

    def refuse(key: str) -> None:
        raise UsageError(
            f'{home.config} repeats the key "{key}", and saving would lose its first value. Merge the two.'
        )

    parse_object(data, home.config, refuse)
    return Document.parse(data, home.config, output.show_diagnostic)


def _switched(given: list[str] | dict[str, Any], names: list[str], turn_on: bool) -> list[str] | dict[str, Any]:
    """In the form that the user chose."""
    if isinstance(given, list):
        return [*given, *names] if turn_on else [name for name in given if name not in names]
    kept = {name: options for name, options in given.items() if name not in names}
    return kept | {name: {} for name in names} if turn_on else kept
