"""A workspace's hook file runs only while its exact bytes are trusted."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.files import digest, locked, read_bytes, read_object, write_bytes, write_json
from kward_host.base.home import Home
from kward_host.pipeline.stand_ins import NotLoaded


def trusted_document(home: Home, path: Path, report: Report, *, name_the_file: bool) -> Document | None:
    """The hook file, parsed from the very bytes that were hashed. None if it is missing or not trusted.

    With `name_the_file`, the advice names the file, because a plain `hooks trust` does not cover it.
    """
    try:
        data = read_bytes(path)
    except HostError as error:
        kind = NotLoaded if str(path) in _read_trust(home, report) else Diagnostic
        report(kind(f"The workspace's hooks are not loaded: {error}", str(path)))
        return None
    if data is None:
        return None
    damage: list[Diagnostic] = []
    trusted = _read_trust(home, damage.append).get(str(path))
    if trusted and trusted != digest(data):
        with suppress(HostError), locked(home.trust):  # A `rewrite` may be between its two files.
            data, trusted = read_bytes(path) or data, _read_trust(home, report).get(str(path))
    if trusted == digest(data):
        return Document.parse(data, path, report)
    for finding in damage:
        report(finding)
    state = "has changed since it was trusted" if trusted else "is not trusted"
    message = f"{state}, so its hooks do not run. Review it, then run: {trust_command(path if name_the_file else None)}"
    may_have_run = trusted or damage  # A clone that nobody has trusted must not be able to stop anything.
    report(NotLoaded(message, str(path), level="error") if may_have_run else Diagnostic(message, str(path)))
    return None


def trust_command(file: Path | None) -> str:
    """What the user types to trust a file, or all of the workspace's."""
    return f"kward-host hooks trust {shlex.quote(str(file))}" if file else "kward-host hooks trust"


def remember(home: Home, contents: Mapping[Path, bytes], report: Report) -> None:
    """Trust each file for as long as it has this content."""
    with locked(home.trust):
        write_json(home.trust, _read_trust(home, report) | {str(path): digest(data) for path, data in contents.items()})


def forget(home: Home, unwanted: Callable[[Path], bool], report: Report) -> list[Path]:
    """Withdraw the trust in some files. Returns those that had it."""
    gone = [key for key in _read_trust(home, report) if unwanted(Path(key))]
    if gone:
        with locked(home.trust):
            write_json(home.trust, {key: value for key, value in _read_trust(home, report).items() if key not in gone})
    return [Path(key) for key in gone]


def is_trusted(home: Home, path: Path, data: bytes) -> bool:
    """Whether the file is trusted with this content."""
    return _read_trust(home, lambda _: None).get(str(path)) == digest(data)


def rewrite(home: Home, path: Path, data: bytes, trusted: bool) -> None:
    """Replace a project's hook file and, if `trusted`, its digest: both or neither. Call it with the trust locked."""
    before = _trusted_digests(home)
    if trusted:
        write_json(home.trust, before | {str(path): digest(data)})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, data, keep_mode=True)
    except OSError as error:
        if trusted:
            write_json(home.trust, before)
        raise HostError(f"{path} cannot be written: {error.strerror}.") from None


def _trusted_digests(home: Home) -> dict[str, Any]:
    """By path. Raises HostError."""
    return read_object(home.trust)


def _read_trust(home: Home, report: Report) -> dict[str, Any]:
    try:
        return _trusted_digests(home)
    except HostError as error:
        report(Diagnostic(f"No workspace is trusted, because the trust file is damaged. {error}"))
        return {}
