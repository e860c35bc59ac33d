"""The rule `infrastructure`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from kward_host import Command, Effects, Plugin
from kward_host.rules._infrastructure import clouds, containers, listed, provisioners, requests
from kward_host.rules._shared import ORDER, Objection, checker, quoted

SUMMARY = "Asks before a cloud resource, a volume, a repository or stored data is deleted"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "commands"}

# Each gives what is at stake and a safer way, if anything is.
_JUDGES: dict[str, list[Callable[[Command, Effects], str | None]]] = {}
for _part in (listed, clouds, containers, provisioners, requests):
    for _program in _part.PROGRAMS:
        _JUDGES.setdefault(_program, []).append(_part.harm)


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("infrastructure", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="infrastructure", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        for judge in _JUDGES.get(command.program, ()):
            if not command.is_dry_run and (harm := judge(command, effects)) and not command.fits(*allow):
                # A request's words may hold a token anywhere, as in a URL's path.
                name = f"`{command.program}`" if command.program in requests.CLIENTS else quoted(command)
                yield Objection.ask(f"{name} {harm}", command.certain)
