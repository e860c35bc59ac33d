"""A real session can be replayed from our recording, and from Claude Code's own transcript."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from checks import Outcome, run_turn
from clients import Client, Shell, Write
from scratch import Scratch, scratch_user

_NEW_GUARD = 'Kward.plugin { |p| p.hook("shell_command_before", id: "new", match: { runs: "uname" }) { :deny } }'


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch:
        (scratch.home / ".kward/config.json").write_text('{"kward_host": {"record": true}}')
        run_turn(client, modules, scratch, [Shell("uname"), Shell("echo plain"), Write("notes.txt", "hello")])
        scratch.kward_host("daemon", "stop")
        yield "replay: with the same hooks, nothing changes", _fault(scratch, [])
        scratch.write({"new.rb": _NEW_GUARD})
        yield "replay: a new guard changes its one call", _fault(scratch, ["new"], "--plugins", "new.rb")
        if client.name == "claude-code":
            transcripts = str(next(scratch.home.rglob("projects")))
            yield "replay: so it does in the transcript", _fault(scratch, ["new"], transcripts, "--plugins", "new.rb")


def _fault(scratch: Scratch, causes: list[str], *words: str) -> str | None:
    done = scratch.kward_host("replay", "--json", *words)
    result = json.loads(done.stdout or "{}")
    holds = result.get("calls", 0) >= 3 and [each["cause"] for each in result["changes"]] == causes
    return None if holds and not result["diagnostics"] else f"it printed {done.stdout + done.stderr!r}"
