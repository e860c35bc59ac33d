"""Programs that run a command on another machine, or in a container."""

from __future__ import annotations

from kward_host.effects.programs.files import ssh_options
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.unknown import UNKNOWN_OUTPUT

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def ssh(call: Invocation) -> None:
    """With a port, `localhost` is mostly a virtual machine or a tunnel."""
    ssh_options(call)
    host = call.operands[0].rpartition("@")[2] if call.operands else ""
    if host in _THIS_MACHINE and not call.has("-p|-J"):
        text, stdin = _shell_text(call)
        call.starter.shell(text, call.process._replace(cwd=call.record.surroundings.home, stdin=stdin), None)
    else:
        line(call)


def line(call: Invocation) -> None:
    """The remaining words are joined, and given to a shell there."""
    text, stdin = _shell_text(call)
    if text:
        with call.starter.elsewhere(stdin) as process:
            call.starter.shell(text, process, None)


def container(call: Invocation) -> None:
    """The command follows the name of a container, a service or an image."""
    words = call.rest[2:] if call.rest[1:2] == ["--"] else call.rest[1:]
    _launch(call, [*(call.value("--entrypoint") or "").split(), *words])


def pod(call: Invocation) -> None:
    """The command follows `--`, or in an older form the name of the pod."""
    before_dashes = call.arguments.end_of_options
    _launch(call, call.operands[1:] if before_dashes is None else call.arguments.operands[before_dashes:])


def _shell_text(call: Invocation) -> tuple[str, str]:
    """With the input that is left for it. A shell that is given no command reads its input."""
    if call.rest:
        return " ".join(call.rest), call.process.stdin
    return call.process.stdin.replace(UNKNOWN_OUTPUT, ""), UNKNOWN_OUTPUT


def _launch(call: Invocation, words: list[str]) -> None:
    if words:
        with call.starter.elsewhere(call.process.stdin) as process:
            call.starter.launch(words, process)
