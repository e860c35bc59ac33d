"""`kward-host replay`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from kward_host.base.clock import timestamp
from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.home import Home
from kward_host.base.tasks.concurrency import now
from kward_host.frontends.cli.support.opening import run_work, tried_in_console
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options, json_option
from kward_host.frontends.cli.support.times import moment
from kward_host.frontends.shared.replay.comparison import Comparison, Replayed
from kward_host.frontends.shared.replay.history import files_in
from kward_host.frontends.shared.replay.rehearsal import OPTIONAL_KINDS, rehearsal
from kward_host.frontends.shared.replay.saved_test import check_test_path, save_test
from kward_host.frontends.shared.terminal.output import coloured, complain, show_diagnostic, write, write_json
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED
from kward_host.frontends.shared.terminal.text import cut, one_line, safe
from kward_host.pipeline.event_ids import id_starts_with
from kward_host.pipeline.recording.call import RecordedCall, Verdict
from kward_host.pipeline.recording.files import recording_files
from kward_host.plugins.files.discovery import entry_file

_PROGRESS_SECONDS = 1
_NO_CALLS = (
    'There are no calls to replay. Record some with "kward_host": {"record": true} in the config, or name an '
    "agent's transcripts, as in: kward-host replay ~/.claude/projects"
)


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@click.option("--since", metavar="TIME", help="Only calls from this time on: 2h, 7d or 2026-01-31.")
@click.option("--id", "ids", metavar="ID", multiple=True, help="Only this call. Its start is enough. May be repeated.")
@click.option("--include", type=click.Choice(OPTIONAL_KINDS), multiple=True, help="Run hooks of this kind too.")
@click.option(
    "--without",
    type=click.Path(path_type=Path),
    metavar="PLUGIN",
    multiple=True,
    help="Leave out this plugin file or folder, as when --plugins names a changed copy. May be repeated.",
)
@click.option("--save-test", "test", type=click.Path(path_type=Path), metavar="FILE", help="Save calls as a test.")
@json_option
@host_options
def replay(
    paths: tuple[Path, ...],
    since: str | None,
    ids: tuple[str, ...],
    include: tuple[str, ...],
    without: tuple[Path, ...],
    test: Path | None,
    as_json: bool,
) -> int:
    """Run past calls through the hooks as they are now, and show those whose outcome would differ.

    The calls come from the recording, or from each PATH: a recording, a Claude Code transcript, or a folder of them.
    --save-test saves the calls that --id names, or else those that differ.

    Exit status: 0 if none differs, 2 if any does.
    """
    start = moment(since, "--since") if since else None
    if test:
        check_test_path(test)
    without = tuple(path.expanduser() for path in without)
    for path in without:
        entry_file(path)  # It raises for a path that names no plugin.
    files = files_in(paths) if paths else recording_files(Home.of_user().recordings)
    folders, workspace, tried = chosen_folders(), chosen_workspace(), [] if paths else tried_in_console()
    problems: list[str] = []

    def report(diagnostic: Diagnostic) -> None:
        """Each only once, since a hook may say the same of thousands of calls."""
        if str(diagnostic) not in problems:
            problems.append(str(diagnostic))
            show_diagnostic(diagnostic)

    async def work() -> Comparison:
        async with rehearsal(folders, workspace, report, without) as stage:
            history = await stage.history(files, tried)
            calls = _with_ids([call for call in history if start is None or call.time >= start], ids)
            if not calls:
                raise HostError(f"None of the {len(history):,} calls is from {since} on." if history else _NO_CALLS)
            comparison = await stage.compare(calls, include, _Progress(len(calls)).show)
            if test:
                chosen = comparison.replayed if ids else comparison.changes
                if not chosen:
                    raise UsageError("No call differs, so no test is saved. Choose calls with --id.")
                save_test(test, chosen, stage.host.generation)
                complain("notice", f"Saved {len(chosen):,} of the calls. Run them with: kward-host test {test}")
            return comparison

    comparison = run_work(work)
    if as_json:
        changes = [_as_json(each) for each in comparison.changes]
        counts = {"calls": len(comparison.replayed), "changed": len(changes)}
        write_json(counts | {"changes": changes, "left_out": comparison.left_out, "diagnostics": problems})
    else:
        _show(comparison)
    return NOT_ALLOWED if comparison.changes else 0


def _with_ids(calls: list[RecordedCall], ids: tuple[str, ...]) -> list[RecordedCall]:
    for start in ids:
        if not any(id_starts_with(call.id, start) for call in calls):
            raise UsageError(f"No call has an id that starts with {start}.")
    return [call for call in calls if not ids or any(id_starts_with(call.id, start) for start in ids)]


class _Progress:
    def __init__(self, total: int) -> None:
        self._total = total
        self._shown_at = now()

    def show(self, done: int) -> None:
        if now() - self._shown_at >= _PROGRESS_SECONDS:
            self._shown_at = now()
            write(click.style(f"Replayed {done:,} of {self._total:,} calls.", dim=True), to_stderr=True)


def _show(comparison: Comparison) -> None:
    for each in comparison.changes:
        call, then = each.call, each.call.verdict
        what = call.payload["tool_name"] if call.is_tool_call else call.event
        write(one_line(f"{call.time.astimezone():%F %T}  {call.id[:16]}  {what}  {_brief(call.given)}"))
        message = (each.now.message or then.message) if each.cause in (each.now.hook, then.hook) else None
        cause = one_line(f"{each.cause}: {cut(message)}" if message else str(each.cause))
        write(f"  {coloured(then.decision)} -> {coloured(each.now.decision)}  {cause}")
        if then.rewrite != each.now.rewrite and "deny" not in (then.decision, each.now.decision):
            write(one_line(f"  rewrite: {_brief(then.rewrite)} -> {_brief(each.now.rewrite)}"))
        if call.is_masked:
            write("  A secret in this call is masked, which may be the cause.")
    for hook, kinds in comparison.left_out.items():
        flags = " ".join(f"--include {kind}" for kind in kinds.split(","))
        write(safe(f"Left out: {hook}, which answered as it did then. To run it, add {flags}."))
    write(f"{comparison}.")


def _brief(fields: Mapping[str, Any]) -> str:
    return cut(" ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()) or "none")


def _as_json(replayed: Replayed) -> dict[str, Any]:
    def outcome(verdict: Verdict) -> dict[str, Any]:
        return {name: getattr(verdict, name) for name in ("decision", "message", "hook", "rewrite")}

    call = replayed.call
    head = {"id": call.id, "time": timestamp(call.time), "event": call.event, "workspace": call.root}
    outcomes = {"then": outcome(call.verdict), "now": outcome(replayed.now), "cause": replayed.cause}
    return head | {"payload": call.payload, "masked": call.is_masked} | outcomes
