"""The rule `system`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from kward_host import Command, Effects, Plugin
from kward_host.rules._shared import ORDER, Objection, checker, quoted
from kward_host.rules._system import disks, downloads, machine, permissions, processes

SUMMARY = "Denies writing to a disk, and asks before a broad kill, a shutdown or running a download unseen"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "commands"}

# Each gives what is at stake and a safer way, if anything is.
_JUDGES: dict[str, Callable[[Command, Effects], str | None]] = {
    program: part.harm for part in (disks, machine, permissions, processes) for program in part.PROGRAMS
}


def plugin(allow: Sequence[str]) -> Plugin:
    rule = Plugin()
    check = checker("system", lambda effects: _objections(effects, allow))
    rule.hook("shell_command_before", id="system", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, allow: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        judge = _JUDGES.get(command.program)
        if judge and not command.is_dry_run and (harm := judge(command, effects)) and not command.fits(*allow):
            yield Objection(harm == disks.STAKE, f"{quoted(command)} {harm}", command.certain)
    for access in effects.accesses:
        if access.kind == "write" and disks.is_disk(access.path) and not _is_allowed(access.path, effects, allow):
            yield Objection.deny(f"writing to {access.path} {disks.STAKE}", access.certain)
    for download, runner in downloads.run_unseen(effects):
        if not download.fits(*allow) and not runner.fits(*allow):
            yield Objection.ask(downloads.STAKE, download.certain)


def _is_allowed(path: str, effects: Effects, allow: Sequence[str]) -> bool:
    return any(each.fits(*allow) and any(word.endswith(path) for word in each.args) for each in effects.commands)
