"""The process that answers one question of a server's. Its work then slows no decision, and can be ended at any time.

On stdin come the question as a line of JSON and, from a host with no home, the records. The answer is JSON.
"""

from __future__ import annotations

import io
import json
import os
import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.home import Home
from kward_host.history.index import LogFile
from kward_host.history.reader import Filter, Reader, read_files, read_past


def main() -> None:
    os.nice(10)
    question = json.loads(sys.stdin.buffer.readline())
    try:
        json.dump(_answer(question), sys.stdout)
    except HostError as error:
        sys.exit(str(error))


def _answer(question: dict[str, Any]) -> object:
    home = Home(*map(Path, question["home"])) if question["home"] else None
    fields = question["filter"]
    wanted = Filter(**fields | {key: fields[key] and datetime.fromisoformat(fields[key]) for key in ("since", "until")})
    if question["about"] == "recording":
        from kward_host.history.recorded import recorded_call

        return home and wanted.until and recorded_call(home.recordings, wanted.id, wanted.until)

    def ask(past: Reader) -> object:
        if question["about"] == "figures":
            return {"hooks": [asdict(each) for each in past.figures(wanted)]}
        found = past.rows(wanted, question["limit"])
        return {
            "rows": [row.to_dict() | {"cursor": cursor} for cursor, row in found],
            "newest": found[0][0] if found else None,
            "older": found[-1][0] if len(found) == question["limit"] else None,
        }

    if home:
        return read_past(home, ask)
    lines = sys.stdin.buffer.read()
    return read_files([LogFile("", 0, io.BytesIO(lines), len(lines))], ask)
