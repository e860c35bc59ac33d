"""`kward-host emit`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import click

from kward_host.base.errors import UsageError
from kward_host.base.spelling import suggest
from kward_host.base.values import thaw
from kward_host.foreign.other_names import kward_event_for
from kward_host.frontends.cli.support.opening import with_host
from kward_host.frontends.cli.support.options import host_options, json_option
from kward_host.frontends.cli.support.pairs import add_files, add_pairs, read_json
from kward_host.frontends.shared.terminal.excerpts import excerpts
from kward_host.frontends.shared.terminal.output import coloured, show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED
from kward_host.frontends.shared.terminal.text import cut, one_line, safe
from kward_host.host import Host
from kward_host.pipeline.catalog import TEXT_FIELDS, Catalog
from kward_host.pipeline.explain import final_effects, not_run, payload_as_emitted, why_run
from kward_host.pipeline.outcome import HookRun, Outcome
from kward_host.pipeline.samples import with_sample
from kward_host.plugins.files.unloaded_files import workspace_plugins
from kward_host.session import Session

if TYPE_CHECKING:
    from kward_host.effects import Command


def _event_names(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in Catalog().known if name.startswith(start)]


@click.command()
@click.argument("event", shell_complete=_event_names)
@click.argument("pairs", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--payload", metavar="JSON|-", help="The payload as a JSON object, or - for stdin.")
@click.option("--file", "files", multiple=True, metavar="KEY=PATH", help="Take a value from a file. May be repeated.")
@click.option("--context", metavar="JSON", help="The event's agent, frontend, session or turn, as one JSON object.")
@click.option("--sample", is_flag=True, help="Fill the payload's other fields with sample values.")
@click.option("--explain", is_flag=True, help="Also show what the call will do, and why each hook did or did not run.")
@json_option
@host_options
def emit(
    event: str,
    pairs: tuple[str, ...],
    payload: str | None,
    files: tuple[str, ...],
    context: str | None,
    sample: bool,
    explain: bool,
    as_json: bool,
) -> int:
    """Try an event with no agent, and show what the hooks decide.

    The hooks really run; the action itself does not. A VALUE that is valid JSON is read as JSON, except in fields
    that hold text, such as command and path. Dots nest a KEY. `kward-host hooks events` lists the events.

    \b
      kward-host emit shell_command_before command="gem push x" timeout_seconds=30
      kward-host emit tool_call_before tool_name=read_file arguments.path=.env --explain

    Exit status: 0 allowed, 2 not allowed, 1 an error.
    """
    values = add_files(add_pairs(read_json(payload, "--payload"), pairs, TEXT_FIELDS), files)
    envelope = read_json(context, "--context")
    taken = envelope.keys() & {"name", "payload"}
    if taken:
        raise UsageError(f"--context cannot give the event's {min(taken)}.")

    async def work(host: Host, session: Session) -> Outcome:
        for notice in workspace_plugins(session.workspace, [file.path for file in host.generation.registry.files]):
            show_diagnostic(notice)
        _check_name(event, session)
        sent = with_sample(Catalog()[event], values, str(session.workspace)) if sample else values
        if sample and not as_json:
            write(click.style(one_line(cut(json.dumps(sent, ensure_ascii=False))), dim=True))
        return await session.emit(event, sent, **envelope)

    outcome = with_host(work, stdout_is_taken=as_json)
    if as_json:
        write_json(outcome.to_dict() | (_explanation(outcome) if explain else {}))
    else:
        _show_trace(outcome)
        if explain:
            _show_explanation(outcome)
        _show_outcome(outcome)
    return 0 if outcome.allowed else NOT_ALLOWED


def _check_name(event: str, session: Session) -> None:
    """An unknown event would be allowed, which would look like a pass."""
    catalog = Catalog(from_other_name=kward_event_for)
    if event not in catalog.known and event not in (awaited := {hook.event for hook in session.hooks}):
        meant = catalog.meant(event)
        hint = f" Did you mean {meant}?" if meant else suggest(event, {*catalog.known, *awaited})
        raise UsageError(f"Unknown event {event}, and no hook waits for it.{hint} See: kward-host hooks events")


def _show_trace(outcome: Outcome) -> None:
    rows = [
        (run.order, run.id, run.language, run.decision, f"{run.duration_ms:.2f} ms", _note(run))
        for run in outcome.trace
    ]
    if rows:
        write_table(("ORDER", "HOOK", "LANGUAGE", "DECISION", "TIME", "NOTE"), rows)
    else:
        write("No hook ran.")


def _explanation(outcome: Outcome) -> dict[str, Any]:
    reasons = {
        title: [{"id": hook.id, "order": hook.order, "reason": reason} for hook, reason in hooks]
        for title, hooks in (("not_run", not_run(outcome)), ("matched", why_run(outcome)))
    }
    effects = final_effects(outcome)
    return reasons | {"effects": effects.to_dict() if effects else None}


def _show_explanation(outcome: Outcome) -> None:
    effects = final_effects(outcome)
    if effects:
        rows = [("runs", _with_folder(command, effects.surroundings.root)) for command in effects.commands]
        paths = {"reads": effects.reads, "writes": effects.writes, "deletes": effects.deletes}
        rows += [(label, text) for label, texts in (*paths.items(), ("unknown", effects.unknown)) for text in texts]
        write("\nEffects:" if rows else "\nEffects: none")
        if rows:
            write_table((), [(label, cut(text)) for label, text in rows], "  ")
    for title, hooks in (("Matched", why_run(outcome)), ("Not run", not_run(outcome))):
        reasons = [(hook.order, hook.id, hook.language, why) for hook, why in hooks]
        if reasons:
            write(f"\n{title}:")
            write_table((), reasons, "  ")


def _with_folder(command: Command, root: str) -> str:
    words = [word if re.fullmatch(r"\S+", word) else repr(word) for word in (command.program, *command.args)]
    return " ".join(words) + ("" if command.cwd == root else f"  (in {command.cwd})")


def _note(run: HookRun) -> str:
    first_line = (run.message or "").partition("\n")[0]
    return " ".join(filter(None, ("" if run.applied else "(not applied)", cut(first_line))))


def _show_outcome(outcome: Outcome) -> None:
    changed = list(_differences(thaw(payload_as_emitted(outcome)), outcome.payload))
    if changed:
        write("\nPayload:")
        for line in changed:
            write(f"  {one_line(line)}")
    write()
    for label, texts in (("warning", outcome.warnings), ("context", outcome.context)):
        for text in texts:
            write(f"{coloured(label)}: {safe(text)}")
    message = f": {safe(outcome.message)}" if outcome.message and outcome.decision != "warn" else ""
    write(f"{coloured('allowed' if outcome.allowed else 'not allowed')} ({outcome.decision}){message}")
    for line in excerpts("\n".join(run.message or "" for run in outcome.trace if run.failed)):
        write(click.style(safe(line), dim=True))


def _differences(before: Mapping[str, Any], after: Mapping[str, Any], within: str = "") -> Iterator[str]:
    for key, new in after.items():
        if isinstance(new, dict) and isinstance(before.get(key), dict):
            yield from _differences(before[key], new, f"{within}{key}.")
        elif key not in before or before[key] != new:
            old = cut(json.dumps(before[key], ensure_ascii=False)) if key in before else "(none)"
            yield f"{within}{key}: {old} -> {cut(json.dumps(new, ensure_ascii=False))}"
