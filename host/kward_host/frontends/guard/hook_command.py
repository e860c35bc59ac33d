"""`kward-host hook CLIENT`: pass the agent's event to the warm host, and print its answer. See `link` on imports."""

import os
import select
import sys
import time

from kward_host.frontends.guard import link

INSTALLED_TIMEOUT_SECONDS = 60
_MARGIN_SECONDS = 5
_STDIN_BYTES = 200 * 1024 * 1024
# Gemini sets Claude's variable too, and Codex may inherit either, so each client's own is the only one read.
_PROJECT_VARIABLES = {"claude-code": "CLAUDE_PROJECT_DIR", "codex": "", "gemini": "GEMINI_PROJECT_DIR"}


def quick(words: list[str]) -> bool:
    """Answer, if the words are plainly `CLIENT [--event NAME] [--timeout SECONDS]`. All else is for the full CLI."""
    options = dict(zip(words[1::2], words[2::2], strict=False))
    timeout = options.pop("--timeout", str(INSTALLED_TIMEOUT_SECONDS))
    event = options.pop("--event", "")
    if len(words) % 2 == 0 or words[0] not in _PROJECT_VARIABLES or options or not timeout.isdecimal():
        return False
    answer(words[0], event, int(timeout))
    return True


def answer(client: str, event: str, timeout: int) -> None:
    """Always prints one JSON object: with none, Gemini would read stderr for it."""
    seconds = max(timeout - _MARGIN_SECONDS, 1)
    deadline, data = time.monotonic() + seconds, bytearray()
    try:
        _read_stdin(data, deadline)
        workspace = os.path.realpath(os.environ.get(_PROJECT_VARIABLES[client]) or ".")
        env = [b"%s=%s" % pair for pair in os.environb.items()]
        fields = [link.build(), client.encode(), os.fsencode(event), b"%d" % seconds, *env]
        reply = link.ask(workspace, fields, bytes(data), deadline)
    except Exception as error:
        from kward_host.foreign.fallback import safe_answer

        reply = safe_answer(client, event, bytes(data), _explain(error, seconds))
    sys.stdout.buffer.write(reply + b"\n")
    sys.stdout.flush()


def _read_stdin(data: bytearray, deadline: float) -> None:
    while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
        part = os.read(0, 1 << 20)
        if not part:
            return
        data += part
        if len(data) > _STDIN_BYTES:
            raise ValueError("the event is far larger than the limit")
    raise ValueError("the event did not arrive on stdin in time")


def _explain(error: Exception, seconds: int) -> str:
    if isinstance(error, TimeoutError):
        return f"the host did not answer in {seconds}s. If it is stuck, run `kward-host daemon stop`."
    if isinstance(error, ConnectionError):
        return f"the host ended before it answered. Its log is in {link.run_folder()}."
    if isinstance(error, OSError):
        return f"the host cannot start: {error.filename or link.run_folder()}: {error.strerror}."
    return f"{error}."
