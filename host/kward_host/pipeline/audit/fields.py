"""The parts of a record that a caller supplies: cut, free of secrets, and cached, since most events repeat them."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from kward_host.pipeline.audit.redaction import TEXT_LENGTH, Redactor

KEY_COUNT = 100
Secrets = tuple[str, ...]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def fields(values: Mapping[str, object]) -> str:
    """The members of a JSON object, without its braces. Those with no value are left out."""
    return _encode({key: value for key, value in values.items() if value is not None})[1:-1]


def timestamp(at: float | None = None) -> str:
    milliseconds = str(time.time_ns() // 1_000_000 if at is None else int(at * 1000))
    return f"{_whole_second(milliseconds[:-3])}.{milliseconds[-3:]}Z"


def key_list(secrets: Secrets, keys: Iterable[str]) -> list[str]:
    redactor = Redactor((), secrets)
    return [redactor.message(key) for key in sorted(keys)[:KEY_COUNT]]


def _remembered(build: Callable[..., str]) -> Callable[..., str]:
    """Only for short texts, or a caller could fill the memory."""
    cached = lru_cache(1024)(build)

    def lookup(secrets: Secrets, *texts: str) -> str:
        return cached(secrets, *texts) if len("".join(texts)) <= TEXT_LENGTH else build(secrets, *texts)

    return lookup


@_remembered
def event_fields(secrets: Secrets, event: str, phase: str) -> str:
    return _supplied(secrets, event=event, phase=phase)


@_remembered
def key_fields(secrets: Secrets, *keys: str) -> str:
    return fields({"payload_keys": key_list(secrets, keys)})


@_remembered
def caller_fields(secrets: Secrets, session: str, workspace: str, frontend: str) -> str:
    return _supplied(secrets, session=session, workspace=workspace or "unknown", frontend=frontend)


@lru_cache(4096)
def hook_fields(hook_id: str, source: str, observed: bool) -> str:
    return fields({"hook_id": hook_id[:TEXT_LENGTH], "source": source, "observed": observed or None})


def _supplied(secrets: Secrets, **texts: str) -> str:
    redactor = Redactor((), secrets)
    return fields({name: redactor.message(text) or None for name, text in texts.items()})


@lru_cache(1)
def _whole_second(seconds: str) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(int(seconds)))
