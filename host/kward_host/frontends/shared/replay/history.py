"""Read past calls, from our recordings and from other agents' transcripts."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kward_host.base.errors import Diagnostic, HostError, Report, UsageError
from kward_host.base.files import encoding_fault
from kward_host.base.limits import MIB, RECORDED_CALL_BYTES
from kward_host.foreign.known import AGENTS
from kward_host.foreign.protocol import ForeignAgent, PastCall
from kward_host.pipeline.recording.call import FORMAT, RecordedCall, Verdict
from kward_host.pipeline.tools.tool_calls import call_payload
from kward_host.pipeline.tools.tool_map import MappedTool

_CALL = TypeAdapter(RecordedCall)
_NAMED_LINES = 10  # In one file. The rest are counted.


class _NewerFormat(HostError):
    """Unlike a damaged line, it ends the reading: all the lines after it are likely to be the same."""


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Raises UsageError."""
    files = []
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise UsageError(f"{path} is no file or folder. Name a recording, a transcript, or a folder of them.")
        files += sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    return files


def read_calls(files: Iterable[Path], tool_map: Mapping[str, MappedTool], report: Report) -> list[RecordedCall]:
    """A line that cannot be used is reported. Raises HostError for a newer format, and OSError."""
    calls: list[RecordedCall] = []
    for path in files:
        faults = 0
        for number, line in _lines(path):
            try:
                calls += _calls_in(line, path, tool_map)
            except _NewerFormat as error:
                raise HostError(f"{path}:{number}: {error}") from None
            except (ValueError, UsageError, RecursionError, OverflowError) as error:
                faults += 1
                if faults <= _NAMED_LINES:
                    report(Diagnostic(f"this line is not replayed: {_reason(error)}.", str(path), number))
        if faults > _NAMED_LINES:
            report(Diagnostic(f"{faults - _NAMED_LINES} more lines are not replayed.", str(path)))
    return calls


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        fault = encoding_fault(file.peek())
        if fault:
            raise HostError(f"{path}: {fault}")
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def _calls_in(line: bytes, path: Path, tool_map: Mapping[str, MappedTool]) -> list[RecordedCall]:
    entry = json.loads(line.decode("utf-8-sig"))
    if isinstance(entry, dict) and "format" in entry:
        return [_our_call(entry)]
    for agent in AGENTS.values():
        past = agent.calls_in_transcript(entry, path) if isinstance(entry, dict) else None
        if past is not None:
            return [_their_call(agent, each, tool_map) for each in past]
    raise ValueError("it is from neither a recording nor a transcript that kward-host can read")


def _our_call(entry: dict[str, Any]) -> RecordedCall:
    if isinstance(entry["format"], int) and entry["format"] > FORMAT:
        raise _NewerFormat(f"it has format {entry['format']}, and this kward-host reads {FORMAT}. Upgrade kward-host.")
    if entry.get("too_large"):
        raise ValueError(f"the call was larger than {RECORDED_CALL_BYTES // MIB} MiB, so it was not kept")
    call = _CALL.validate_python(entry)
    is_whole = isinstance(call.payload.get("tool_name"), str) and isinstance(call.payload.get("arguments"), dict)
    if call.is_tool_call and not is_whole:
        raise ValueError("its tool call has no tool_name and arguments")
    return replace(call, time=call.time.astimezone())


def _their_call(agent: ForeignAgent, past: PastCall, tool_map: Mapping[str, MappedTool]) -> RecordedCall:
    """A transcript does not say what any hook decided, so each of its calls counts as allowed."""
    event = past.event
    call = agent.tool_call(event, past.root, tool_map)
    payload = call_payload(call.name, call.arguments, False, event["tool_use_id"], call.server, call.remote)
    context = {
        "session": {"id": event["session_id"], "path": event["transcript_path"]},
        "turn": {"tool": event["tool_name"], **call.facts},
        "workspace": {"root": past.root},
        "frontend": {"name": agent.name},
    }
    time = datetime.fromisoformat(past.time).astimezone()
    name = "tool_call_before"
    return RecordedCall(payload["tool_call_id"], time, name, payload, past.root, Verdict(), call.cwd, context, event)


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError):
        return "it is cut or damaged"
    if isinstance(error, ValidationError):
        return f"its {'.'.join(map(str, error.errors()[0]['loc']))} is missing or damaged"
    return str(error).removesuffix(".")
