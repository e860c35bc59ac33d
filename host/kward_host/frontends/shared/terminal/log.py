"""The log of a host that runs unattended: the warm host's and that of `serve`. It goes to stderr."""

from __future__ import annotations

import logging
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kward_host.base.errors import Diagnostic, place
from kward_host.base.secrets.known import redacted
from kward_host.frontends.shared.terminal.text import safe

if TYPE_CHECKING:
    from structlog.typing import EventDict, Processor

FORMAT_VARIABLE = "KWARD_HOST_LOG_FORMAT"
FORMATS = ("text", "json")
REPEATS_A_MINUTE = 10
_MINUTE_SECONDS = 60
_LEVELS = {"error": "error", "warning": "warning", "notice": "info", "log": "info"}
_LIBRARIES = ("asyncio", "uvicorn")


class Log:
    """One process's log, as text or as JSON lines. It leaves structlog's global settings to plugins."""

    def __init__(self, log_format: str) -> None:
        self._as_json = log_format == "json"
        self._repeats = _RepeatLimit()

    def write(self, level: str, event: str, **fields: object) -> None:
        """For our own lines and libraries'. One whose `event` keeps repeating is counted, and not written."""
        left_out = self._repeats.admit(event)
        if left_out is not None:
            repeats = {"repeats_left_out": left_out} if left_out else {}
            self._emit(level, event, fields | repeats)

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        where = {"place": place(diagnostic.path, diagnostic.line)} if diagnostic.path else {}
        if diagnostic.level == "log":  # A plugin's own lines are all kept.
            self._emit("info", diagnostic.message, where)
        else:
            self.write(_LEVELS[diagnostic.level], diagnostic.message, **where)

    def take_in_libraries(self) -> None:
        """For the rest of the process's life, their warnings come here, and so have the same form and limit."""
        for name in _LIBRARIES:
            logger = logging.getLogger(name)
            logger.handlers = [_LibraryHandler(self)]
            logger.propagate = False

    def _emit(self, level: str, event: str, fields: Mapping[str, object]) -> None:
        """A full disk or a closed pipe loses the entry, and stops no decision. So does a lack of descriptors."""
        with suppress(OSError, ValueError, ImportError):
            getattr(self._logger, level)(event, **fields)

    @cached_property
    def _logger(self) -> Any:
        """Made on first use, so that a warm host with nothing to say does not pay for the import as it starts."""
        import structlog

        processors: list[Processor] = [
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
        ]
        if self._as_json:
            processors.append(structlog.processors.JSONRenderer())
        else:
            plain = structlog.dev.plain_traceback
            processors += [_indent, structlog.dev.ConsoleRenderer(0, colors=False, exception_formatter=plain)]
        return structlog.BoundLogger(_Stderr(), processors, {})


def _indent(_logger: object, _level: str, entry: EventDict) -> EventDict:
    """So that no text of a plugin or caller can pass for an entry of its own."""
    entry["event"] = entry["event"].replace("\n", "\n  ")
    return entry


class _Stderr:
    """structlog's last step."""

    def _write(self, line: str) -> None:
        sys.stderr.write(safe(redacted(line)) + "\n")
        sys.stderr.flush()

    info = warning = error = _write


class _RepeatLimit:
    """Counts each text for a minute at a time."""

    def __init__(self) -> None:
        self._minute_began = time.monotonic()
        self._counts: dict[str, int] = {}
        self._left_out: dict[str, int] = {}  # In the minute before.
        self._lock = threading.Lock()

    def admit(self, text: str) -> int | None:
        """None if the line is one too many, else how many like it were left out before."""
        with self._lock:
            if time.monotonic() - self._minute_began >= _MINUTE_SECONDS:
                self._left_out = {each: max(count - REPEATS_A_MINUTE, 0) for each, count in self._counts.items()}
                self._minute_began, self._counts = time.monotonic(), {}
            self._counts[text] = self._counts.get(text, 0) + 1
            return None if self._counts[text] > REPEATS_A_MINUTE else self._left_out.pop(text, 0)


class _LibraryHandler(logging.Handler):
    """asyncio and uvicorn know only the standard library's logging."""

    def __init__(self, log: Log) -> None:
        super().__init__(logging.WARNING)
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        first_line, _, details = record.getMessage().strip().partition("\n")
        fields = {"library": record.name, "details": details, "exc_info": record.exc_info}
        level = "error" if record.levelno >= logging.ERROR else "warning"
        self._log.write(level, first_line, **{name: value for name, value in fields.items() if value})
