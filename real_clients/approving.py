"""Where a client cannot ask, a call is denied with a code, runs once after `approve`, and is then denied again."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import pexpect

from checks import Outcome
from clients import Call, Client, Shell, Write
from kward_host.foreign.known import AGENTS
from model import Model
from scratch import KWARD_HOST, Scratch, scratch_user

_CODE = re.compile(r"kward-host approve (\w+)")
_PATCH = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: doubtful\n+x\n*** End Patch\nE"


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    if AGENTS[client.name].asks_the_user({"has_ui": False}):
        return
    calls: dict[str, Call] = {"a command": Shell("echo x > doubtful"), "a write": Write("doubtful", "x")}
    if client.name == "codex":
        calls["a patch in a command"] = Shell(_PATCH)
    for title, call in calls.items():
        with scratch_user(modules) as scratch:
            yield (
                f"{title} is denied, runs once when approved, and is denied again",
                _fault(client, modules, scratch, call),
            )


def _fault(client: Client, modules: Path, scratch: Scratch, call: Call) -> str | None:
    made, ran = scratch.project / "doubtful", []

    def between_calls(_call: Call) -> None:
        if model.results:
            ran.append(made.exists())
            made.unlink(missing_ok=True)
        if len(model.results) == 1:
            _approve(scratch, "".join(_CODE.findall(model.results[0])[:1]))

    model = Model(client, [call, call, call], between_calls)
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        scratch.kward_host("install", client.name).check_returncode()
        scratch.run(*client.argv(modules)).check_returncode()
    ran.append(made.exists())
    is_right = ran == [False, True, False] and len(set(_CODE.findall(" ".join(model.results)))) == 2
    return None if is_right else f"it ran {ran}, and the model was told {model.results}"


def _approve(scratch: Scratch, code: str) -> None:
    """As the user does, on a terminal."""
    with pexpect.spawn(KWARD_HOST, ["approve", code], env=scratch.env) as terminal:
        if terminal.expect(["Allow this call once", pexpect.EOF]) == 0:
            terminal.sendline("y")
            terminal.expect(pexpect.EOF)
