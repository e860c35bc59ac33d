"""`kward-host hook CLIENT`: pass the agent's event to the warm host, and print its answer. See `link` on imports."""

import posix
import select
import sys
import time

from kward_host.foreign.listed import PROJECT_VARIABLES
from kward_host.frontends.hook.client import link
from kward_host.frontends.hook.client.run_folder import (
    SYSTEM_TEXT,
    config_path,
    enter_run_folder,
    host_environment,
    host_name,
    result_guards_mark,
    run_folder,
)

INSTALLED_TIMEOUT_SECONDS = 60
MARGIN_SECONDS = 5  # We answer this long before the agent would give up on us.
_READ_BYTES = 1 << 20
_MOST_STARTS = 3


def answer_and_exit_if_plain(words: list[str]) -> None:
    """If the words are plainly `CLIENT [--event NAME] [--timeout SECONDS]`. All else is for the full CLI."""
    options = dict(zip(words[1::2], words[2::2], strict=False))
    timeout = options.pop("--timeout", str(INSTALLED_TIMEOUT_SECONDS))
    event = options.pop("--event", "")
    if len(words) % 2 == 0 or words[0] not in PROJECT_VARIABLES or options or not timeout.isdecimal():
        return
    answer(words[0], event, int(timeout))
    posix._exit(0)  # The agent waits for our exit, and Python's own clean-up is not needed.


def answer(client: str, event: str, timeout: int) -> None:
    """Always prints one JSON object: with none, Gemini would read stderr for it."""
    seconds = max(timeout - MARGIN_SECONDS, 1)
    deadline = time.monotonic() + seconds
    parts: list[bytes] = []
    workspace = config = ""
    variables: dict[str, str] = {}
    try:
        _read_stdin(parts, deadline)
        config = config_path()
        variables = {name.decode(*SYSTEM_TEXT): value.decode(*SYSTEM_TEXT) for name, value in posix.environ.items()}
        posix.chdir(variables.get(PROJECT_VARIABLES[client]) or ".")
        workspace = variables["PWD"] = posix.getcwd()  # The host runs there.
        if "KWARD_CONFIG_PATH" in variables:
            variables["KWARD_CONFIG_PATH"] = config
        parts = [b"".join(parts)]  # A large event is not kept twice.
        request = link.HookCall(client, event, seconds, deadline, variables, parts[0])
        reply = _ask_host(request)
    except Exception as error:
        reply = _refuse(client, event, b"".join(parts), _explain(error, seconds), workspace, config, variables)
    sys.stdout.buffer.write(reply + b"\n")
    sys.stdout.flush()


def _ask_host(request: link.HookCall) -> bytes:
    """Starts a host if none takes the request. Raises HostEnded, TimeoutError or another OSError."""
    enter_run_folder()
    environment = host_environment(request.variables)
    name, message, starts = host_name(environment), request.encode(), 0
    while (reply := link.exchange(name, message, request.deadline)) is None:
        from kward_host.frontends.hook.client.launch import launch

        link.seconds_until(request.deadline)
        if starts == _MOST_STARTS:
            raise link.HostEnded
        starts += launch(name, environment)
    return reply


def _read_stdin(parts: list[bytes], deadline: float) -> None:
    """What has arrived stays in `parts` if this raises, since it may tell which event it was."""
    size = 0
    while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0]:
        part = posix.read(0, _READ_BYTES)
        if not part:
            return
        parts.append(part)
        size += len(part)
        if size > _READ_BYTES and size > _most_to_read():
            return  # The host refuses it for its size.
    raise ValueError("the event did not arrive on stdin in time")


def _most_to_read() -> int:
    from kward_host.base.json_input import JSON_BYTES

    return JSON_BYTES


def _refuse(
    client: str, event: str, data: bytes, reason: str, workspace: str, config: str, variables: dict[str, str]
) -> bytes:
    if sys.flags.no_site:  # That is how the installed command starts, and what follows needs our dependencies.
        import site

        site.main()
    from pathlib import Path

    from kward_host.base.errors import HostError
    from kward_host.base.home import Home
    from kward_host.foreign.fallback import UndecidedEvent
    from kward_host.frontends.shared.refusals import Refusals, audit_writer
    from kward_host.frontends.shared.translation.undecided import undecided_answer

    try:
        home = Home(Path.home(), Path(config or config_path()))
        write = audit_writer(home, lambda _diagnostic: None)  # The agent would take stderr for a hook's error.
    except OSError:  # The config's path is relative to a folder that is gone.
        write = None
    refusals, guarded = Refusals(write, workspace), posix.access(result_guards_mark(variables), posix.F_OK)
    undecided = UndecidedEvent(client, event, data, variables)
    return undecided_answer(refusals, undecided, HostError(reason), None, guards_results=guarded)


def _explain(error: Exception, seconds: int) -> str:
    if isinstance(error, TimeoutError):
        return f"the host did not answer in {seconds}s. If it is stuck, the next call replaces it."
    if isinstance(error, link.HostEnded):
        return f"the host ended before it answered, as when a Python hook freezes it. Its log is in {run_folder()}."
    if isinstance(error, OSError):
        return f"the host cannot start: {error.filename or run_folder()}: {error.strerror}."
    return f"{str(error).removesuffix('.')}."
