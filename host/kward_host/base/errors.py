"""Errors, which stop a call, and diagnostics, which stop nothing."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


class HostError(Exception):
    """A call was refused or failed. The message names the cause, and holds no known secret."""

    def __str__(self) -> str:
        return _redacted(super().__str__())


class UsageError(HostError):
    """The caller is at fault, and no plugin code ran."""


class Failure(HostError):
    """A hook or handler gave no answer.

    `cause` and `note` are our words. `quote` is foreign text, which may hold payload values.
    """

    def __init__(
        self, cause: str = "", quote: str = "", note: str = "", path: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, quote, note, path, line)
        self.cause, self.quote, self.note, self.path, self.line = cause, quote, note, path, line

    def __str__(self) -> str:
        return self.render(self.quote)

    def at(self, path: str, line: int | None) -> Failure:
        """With this place, unless it knows a better one."""
        better = self.path and (self.line or self.path != path)
        return self if better else type(self)(self.cause, self.quote, self.note, path, line)

    def render(self, quote: str, *, located: bool = True) -> str:
        text = ": ".join(filter(None, (self.cause, quote)))
        aside = " at ".join(filter(None, (self.note, place(self.path, self.line) if located else "")))
        return _redacted(f"{text} ({aside})" if aside else text)

    def diagnostic(self, lead: str, path: str, level: Level = "warning") -> Diagnostic:
        """Report this against the plugin file `path`, or against the line that failed if it is in that file."""
        here = self.path == path
        message = f"{lead}: {self.render(self.quote, located=not here)}"
        return Diagnostic(message, path, self.line if here else None, level)


class Denial(Failure):
    """A failure that denies whatever the hook's policy is, since going ahead is plainly not what anybody wants."""


class Crash(Failure):
    """The process that ran the code is gone. The quote is its last output, which may be about any event."""


def describe_os_error(error: OSError) -> str:
    return _redacted(f"{error.filename or 'The system refused'}: {error.strerror}.")


def describe_defect(error: BaseException) -> str:
    """An exception that nothing expected, with the line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    where = f" (at {place(frames[-1].filename, frames[-1].lineno)})" if frames else ""
    return traceback.format_exception_only(error)[-1].strip() + where


def unexpected_failure(error: Exception) -> Failure:
    """For an exception of any class that kept a hook from answering."""
    if isinstance(error, Failure):
        return error
    return Failure(quote=str(error).encode(errors="replace").decode(), note=type(error).__name__)


def timed_out(seconds: float) -> Failure:
    return Failure(f"timed out after {seconds:g}s")


# error: something did not load. warning: something may not work as written. notice: worth knowing. log: a plugin's own.
Level = Literal["error", "warning", "notice", "log"]


@dataclass(frozen=True)
class Diagnostic:
    """Something that the user should know."""

    message: str
    path: str | None = None
    line: int | None = None
    level: Level = "warning"

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", _redacted(self.message))

    def __str__(self) -> str:
        return f"{place(self.path, self.line)}: {self.message}" if self.path else self.message


Report = Callable[[Diagnostic], object]


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def _redacted(text: str) -> str:
    from kward_host.base.secrets.known import redacted  # A run in which nothing goes wrong is spared the import.

    return redacted(text)
