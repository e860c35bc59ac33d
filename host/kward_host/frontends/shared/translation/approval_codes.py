"""Codes by which the user approves one call of an agent that cannot ask. The warm host and `approve` share a file."""

from __future__ import annotations

import json
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any, Literal

from kward_host.base.errors import UsageError
from kward_host.base.files import digest, locked, read_bytes, write_json
from kward_host.base.home import Home
from kward_host.base.secrets.known import known_masker
from kward_host.base.secrets.masker import REDACTED, Masker, replaced
from kward_host.base.secrets.shapes import NAMES
from kward_host.pipeline.audit.fields import fields, timestamp

WAITING_MINUTES = 15  # From the denial until the user approves.
APPROVED_MINUTES = 5  # From then until the agent repeats the call.
CALL_CHARACTERS = 200_000  # Nobody can review a longer call.
KEPT_CODES = 100
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"  # Without those that look alike.
_LENGTH = 6
_SHELL_SYNTAX = re.compile(r"[;|&$(]")


@dataclass(frozen=True)
class AskedCall:
    """A call and the ask that stopped it. An approval holds only if every part of it is the same again."""

    agent: str
    workspace: str
    cwd: str
    tool: str
    tool_input: dict[str, Any]  # As it would run, after the hooks' rewrites.
    path: str | None  # The file that the agent would really use, if the tool takes one.
    asks: list[list[str]]  # The id and the message of each hook that asked.

    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)


@dataclass
class _Code:
    fingerprint: str
    call: dict[str, Any] | None  # Masked, and dropped when no longer needed, since it may hold unknown secrets too.
    event_id: str
    state: Literal["waiting", "approved", "used"]
    expires: float

    @property
    def is_expired(self) -> bool:
        return time.time() > self.expires


class ApprovalCodes:
    """The codes of one home. It keeps nothing itself, and each method blocks on the file and may raise HostError."""

    def __init__(self, home: Home) -> None:
        self._path = home.own / "approvals.json"

    def use_or_issue(self, call: AskedCall, event_id: str) -> tuple[str, bool]:
        """The call's code, and whether the user had approved it. If so, the approval is now used up."""
        fingerprint = digest(call.text().encode())
        shown = _masked(asdict(call), known_masker())
        with self._changing() as codes:
            for name, code in codes.items():
                if code.fingerprint == fingerprint and code.state != "used" and not code.is_expired:
                    if code.state == "approved":
                        code.state = "used"
                    return name, code.state == "used"
            name = _new_name(codes)
            codes[name] = _Code(fingerprint, shown, event_id, "waiting", time.time() + WAITING_MINUTES * 60)
            return name, False

    def waiting_call(self, name: str) -> AskedCall:
        """Raises UsageError, which says whether the code is wrong, used, expired or approved already."""
        with self._changing() as codes:
            return AskedCall(**_waiting(codes, name).call or {})

    def approve(self, name: str) -> str:
        """Returns the id of the event that was denied. Raises UsageError as `waiting_call` does."""
        with self._changing() as codes:
            code = _waiting(codes, name)
            code.state, code.call, code.expires = "approved", None, time.time() + APPROVED_MINUTES * 60
            return code.event_id

    @contextmanager
    def _changing(self) -> Iterator[dict[str, _Code]]:
        with locked(self._path):
            codes = self._read()
            try:
                yield codes
            finally:
                for code in codes.values():
                    code.call = None if code.is_expired else code.call
                write_json(self._path, {name: asdict(code) for name, code in list(codes.items())[-KEPT_CODES:]})

    def _read(self) -> dict[str, _Code]:
        """A damaged file approves nothing, and costs only the codes of the last few minutes."""
        try:
            stored = json.loads(read_bytes(self._path, limit=None) or b"{}")
            return {name: _Code(**code | {"expires": float(code["expires"])}) for name, code in stored.items()}
        except (ValueError, TypeError, LookupError, AttributeError):
            return {}


def approval_line(kind: Literal["approve", "approval_used"], code: str | None, event_id: str) -> str:
    """The audit record of an approval, or of the call that it let through. An agent's own prompt has no code."""
    record = {"timestamp": timestamp(), "kind": kind, "event_id": event_id, "event": "tool_call_before", "code": code}
    return f"{{{fields(record)}}}\n"


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {_masked(key, masker): _masked(item, masker) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker) for item in value]
    if not isinstance(value, str):
        return value
    # What only looks like a password could be a command, and the user must see all that they approve.
    hidden = (
        found
        for found in masker.find(value)
        if not (found.name in NAMES and _SHELL_SYNTAX.search(value, found.start, found.end))
    )
    return replaced(value, hidden, lambda _: REDACTED)


def _new_name(taken: dict[str, _Code]) -> str:
    while True:
        name = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
        if name not in taken:
            return name


def _waiting(codes: dict[str, _Code], name: str) -> _Code:
    code, again = codes.get(name), "Have the agent repeat the call, and its denial gives a new one."
    if code is None:
        raise UsageError(f"There is no code {name}. Check its spelling, and that KWARD_CONFIG_PATH is the agent's.")
    if code.state == "used":
        raise UsageError(f"The code {name} has been used, and works only once. {again}")
    if code.is_expired:
        raise UsageError(f"The code {name} has expired. {again}")
    if code.state == "approved":
        raise UsageError(f"The code {name} is approved already. Have the agent repeat the call.")
    return code
