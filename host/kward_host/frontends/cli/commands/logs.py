"""`kward-host hooks logs` and `hooks stats`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any, TypeVar

import click

from kward_host.base.home import Home, absolute
from kward_host.frontends.cli.support.options import given_workspace, host_options, json_option
from kward_host.frontends.cli.support.times import moment
from kward_host.frontends.shared.terminal.output import stderr_is_terminal, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import safe
from kward_host.history.calls import FIGURES, Row
from kward_host.history.reader import Filter, Reader, read_past
from kward_host.pipeline.decision import DECISIONS

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_PATIENCE_SECONDS = 2
_INDEXING = "Indexing the audit log. Later queries read only what is new."


def _period_options(command: F) -> F:
    since = click.option("--since", metavar="TIME", help="From this time on: 2h, 7d, 2026-01-31 or '2026-01-31 14:00'.")
    return since(
        click.option("--until", metavar="TIME", help="Up to this time. A date includes its whole day.")(command)
    )


def _read(home: Home, question: Callable[[Reader], T]) -> T:
    notice = threading.Timer(_PATIENCE_SECONDS, write, [_INDEXING], {"to_stderr": True})
    if stderr_is_terminal():
        notice.start()
    try:
        return read_past(home, question)
    finally:
        notice.cancel()


def _filter(since: str | None, until: str | None, **others: Any) -> Filter:
    first = moment(since, "--since") if since else None
    return Filter(first, moment(until, "--until", end_of_day=True) if until else None, **others)


@click.command()
@_period_options
@click.option("--decision", type=click.Choice([*DECISIONS, "cancelled", "error"]), help="Only this decision.")
@click.option("--hook", metavar="ID", help="Only where this hook ran. With --decision, where it decided so.")
@click.option("--id", metavar="EVENT_ID", help="Only this call, with its hooks. The id's start is enough.")
@click.option("--session", metavar="ID", help="Only this session's. The id's start is enough.")
@click.option("--text", metavar="TEXT", help="Only with this in a message, or in the event's or the agent's name.")
@click.option("--unguarded", is_flag=True, help="Only calls that went ahead while a hook was off or had failed.")
@click.option("--hooks", "with_hooks", is_flag=True, help="List the hooks that ran under each call.")
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), default=20, help="How many. Default: 20. 0 is all.")
@json_option
@host_options
def logs(since: str | None, until: str | None, with_hooks: bool, limit: int, as_json: bool, **chosen: Any) -> None:
    """Show the newest calls in the audit log, oldest first. With --json, show its records.

    With --workspace, only that workspace's are shown.

    \b
    Why was something denied that day?
      kward-host hooks logs --decision deny --since 2026-01-27 --until 2026-01-27
      kward-host hooks logs --id hookevt_1a2b3c4d
    """
    home, workspace = Home.of_user(), given_workspace()
    chosen["workspace"] = workspace and str(absolute(workspace).resolve())
    wanted = _filter(since, until, **{name: value for name, value in chosen.items() if value})
    if as_json:
        write_json(_read(home, lambda past: past.records(wanted, limit or None))[::-1])
        return
    rows = [row for _, row in reversed(_read(home, lambda past: past.rows(wanted, limit or None)))]
    if not rows:
        write(safe(f"No {'' if wanted == Filter() else 'matching '}records in {home.logs}."))
        return
    lines = [line for row in rows for line in (_line(row), *(_details(row) if with_hooks or wanted.id else ()))]
    write_table(("TIME", "EVENT ID", "EVENT", "FROM", "DECISION", "WHY"), lines)


def _line(row: Row) -> list[str]:
    observed = {
        run.hook: f" (observed, would {run.decision})" for run in row.runs if run.observed and run.decision != "allow"
    }
    texts = [f"{hook}{observed.pop(hook, '')}: {text}" for hook, text in row.messages]
    if row.hook and all(row.hook != hook for hook, _ in row.messages):
        texts.insert(0, row.hook)
    marks = [f"[{mark}]" for mark in (row.answer, *(f"unguarded: {why}" for why in row.unguarded)) if mark]
    why = "  ".join([*marks, *texts, *(hook + would for hook, would in observed.items())]).replace("\n", " ")
    return [f"{row.time.astimezone():%F %T}", row.id[:16], row.event, row.frontend, row.decision, why]


def _details(row: Row) -> Iterator[list[str]]:
    """The lines under a call."""
    for run in row.runs:
        marks = " (failed)" * run.failed + " (observed)" * run.observed
        yield ["", "", f"  {run.event}", run.hook, run.decision, f"{run.milliseconds:.2f} ms{marks}"]
    for hook in row.disabled:
        yield ["", "", "", hook, "off", ""]
    if caller := "  ".join(f"{name}={value}" for name in ("session", "workspace") if (value := getattr(row, name))):
        yield ["", "", "", "", "", caller]


@click.command()
@_period_options
@json_option
@host_options
def stats(since: str | None, until: str | None, as_json: bool) -> None:
    """Show each hook's runs, denies, asks, failures and time, from the audit log. The one that denies most is first."""
    home, wanted = Home.of_user(), _filter(since, until)
    figures = _read(home, lambda past: past.figures(wanted))
    if as_json:
        write_json([asdict(each) for each in figures])
    elif figures:
        lines = [
            [each.hook, *(f"{getattr(each, name):,}" for name in FIGURES), *_times(each.milliseconds, each.runs)]
            for each in figures
        ]
        write_table(("HOOK", *map(str.upper, FIGURES), "MEAN", "TOTAL"), lines)
    else:
        write(safe(f"No hook has run{'' if wanted == Filter() else ' in that period'}, by the log in {home.logs}."))


def _times(milliseconds: float, runs: int) -> list[str]:
    return [f"{milliseconds / max(runs, 1):,.2f} ms", f"{milliseconds / 1000:,.2f} s"]
