"""`kward-host hooks logs`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Any

import click

from kward_host.base.clock import time_in
from kward_host.base.home import Home
from kward_host.frontends.cli.support.opening import host_options, json_option
from kward_host.frontends.cli.support.times import moment
from kward_host.frontends.shared.terminal.output import write, write_json, write_table
from kward_host.frontends.shared.terminal.text import safe
from kward_host.pipeline.audit.log import read_records
from kward_host.pipeline.decision import DECISIONS
from kward_host.pipeline.scope import id_starts_with

Record = dict[str, Any]

_ID_FIELDS = ("event_id", "part_of")
_DETAILS = ("answer", "session", "workspace", "frontend", "disabled", "observed", "until")


@click.command()
@click.option("--since", metavar="TIME", help="From this time on: 2h, 7d, 2026-01-31 or '2026-01-31 14:00'.")
@click.option("--until", metavar="TIME", help="Up to this time. A date includes its whole day.")
@click.option("--decision", type=click.Choice([*DECISIONS, "cancelled", "error"]), help="Only this decision.")
@click.option("--hook", metavar="ID", help="Only this hook's records.")
@click.option("--id", "event_id", metavar="EVENT_ID", help="Only this event's records. Its start is enough.")
@click.option("--limit", "-n", type=click.IntRange(0, 10**9), default=20, help="How many. Default: 20. 0 is all.")
@json_option
@host_options
def logs(
    since: str | None,
    until: str | None,
    decision: str | None,
    hook: str | None,
    event_id: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Show the newest records of the audit log, oldest first.

    \b
    Why was something denied that day?
      kward-host hooks logs --decision deny --since 2026-01-27 --until 2026-01-27
      kward-host hooks logs --id hookevt_1a2b3c4d
    """
    tests: list[Callable[[Record], object]] = []
    if since:
        start = moment(since, "--since")
        tests.append(lambda record: (at := _time_of(record)) and at >= start)
    if until:
        end = moment(until, "--until", end_of_day=True)
        tests.append(lambda record: (at := _time_of(record)) and at <= end)
    if decision:
        tests.append(lambda record: record.get("decision") == decision)
    if hook:
        tests.append(lambda record: record.get("hook_id") == hook)
    if event_id:
        tests.append(lambda record: any(id_starts_with(str(record.get(key)), event_id) for key in _ID_FIELDS))
    folder = Home.of_user().logs
    matching = (record for record in read_records(folder) if all(test(record) for test in tests))
    records = list(islice(matching, limit or None))[::-1]
    if as_json:
        write_json(records)
    elif records:
        write_table(("TIME", "EVENT ID", "EVENT", "HOOK", "DECISION", "DETAILS"), [_row(record) for record in records])
    else:
        write(safe(f"No {'matching ' if tests else ''}records in {folder}."))


def _time_of(record: Record) -> datetime | None:
    return time_in(record.get("timestamp"), zone=None)


def _row(record: Record) -> list[object]:
    at = _time_of(record)
    details = [
        str(record.get("message", "")).partition("\n")[0],
        *(f"{k}={record[k]}" for k in _DETAILS if k in record),
    ]
    return [
        at and f"{at:%F %T}",
        str(record.get("event_id", ""))[:16],
        record.get("event"),
        record.get("hook_id", "(result)"),
        record.get("decision", record.get("kind")),
        "  ".join(filter(None, details)),
    ]
