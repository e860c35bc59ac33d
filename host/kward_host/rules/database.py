"""The rule `database`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from kward_host import Effects, Plugin
from kward_host.rules._database import clients, code, frameworks, http, launchers, redis
from kward_host.rules._database.line import Line, Loss
from kward_host.rules._shared import ORDER, Objection, checker

SUMMARY = "Asks before a database is dropped, emptied or reset"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "commands"}

_Judge = Callable[[Line], Loss | None]
_FAMILIES = (
    (frameworks.PROGRAMS, frameworks.loss),
    (clients.PROGRAMS, clients.loss),
    (code.PROGRAMS, code.loss),
    (redis.PROGRAMS, redis.loss),
    (http.PROGRAMS, http.loss),
)


def _by_program() -> dict[str, list[_Judge]]:
    judges: dict[str, list[_Judge]] = {program: [] for program in launchers.PROGRAMS}
    for programs, judge in _FAMILIES:
        for program in programs:
            judges.setdefault(program, []).append(judge)
    return judges


_JUDGES = _by_program()


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("database", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="database", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        if command.program not in _JUDGES or command.is_dry_run:
            continue
        for line in launchers.lines(Line(command.program, command.args, command, effects), _JUDGES):
            loss = next(filter(None, (judge(line) for judge in _JUDGES[line.program])), None)
            if loss and not line.only_shows and not command.fits(*allow):
                # Only words from our own data are named, since any argument may be a statement or a password.
                name = f"{line.program} {loss.subcommand}".strip()
                yield Objection.ask(f"`{name}` {loss.stake}. {loss.safer}", command.certain)
