"""Write replayed calls as a file for `kward-host test`."""

from __future__ import annotations

import os
import pprint
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.files import write_bytes
from kward_host.base.values import thaw
from kward_host.frontends.shared.replay.comparison import Replayed
from kward_host.generations.generation import Generation
from kward_host.plugins.files.test_files import holds_tests

_TEMPLATE = '''"""Real calls, each with the outcome that it must have."""

from pathlib import Path

import pytest

from kward_host import Plugin

PLUGINS = {plugins}
CONFIG = {config}
CALLS = {calls}


@pytest.mark.parametrize("name", CALLS)
def test_the_call_has_its_outcome(load_plugin, name):
    call = CALLS[name]
    paths = [Path(__file__).parent / path for path in PLUGINS]
    plugins = load_plugin(*(paths or [Plugin()]), config=CONFIG)
    if "tool" in call:
        outcome = plugins.check_tool(call["tool"], call["given"], **call["options"])
        final = outcome.arguments
    else:
        outcome = plugins.emit(call["event"], call["given"], **call["options"])
        final = outcome.payload
    assert outcome.decision == call["decision"]
    assert outcome.decision == "deny" or final == call["given"] | call["rewrite"]
'''


def check_test_path(path: Path) -> None:
    """Raises UsageError."""
    if path.suffix != ".py" or not holds_tests(path):
        raise UsageError(f"kward-host test would not find {path.name}. Name it like test_calls.py.")
    if os.path.lexists(path):
        raise UsageError(f"{path} exists already. Choose another name, or remove it.")


def save_test(path: Path, chosen: Sequence[Replayed], generation: Generation) -> None:
    """The test expects what the hooks decide now. Raises UsageError if it could not, and OSError."""
    _check_deciders(chosen, generation)
    folder = path.absolute().parent
    files = [file.path for file in generation.registry.files if not file.disabled and os.path.isfile(file.path)]
    own = [os.path.relpath(file, folder) for file in files if not Path(file).is_relative_to(Path(__file__).parents[3])]
    config = generation.environment.config
    settings = {key: value for key, value in config.section("kward_host").items() if key in ("rules", "observe")}
    parts = {
        "plugins": own,
        "config": {"kward_host": settings, "permissions": config.section("permissions")},
        "calls": {each.call.id: _case(each) for each in chosen},
    }
    literals = {name: pprint.pformat(thaw(part), width=110, sort_dicts=False) for name, part in parts.items()}
    folder.mkdir(parents=True, exist_ok=True)
    write_bytes(path, _TEMPLATE.format(**literals).encode())


def _check_deciders(chosen: Sequence[Replayed], generation: Generation) -> None:
    known = {"permissions", *(hook.id for file in generation.registry.files for hook in file.hooks)}
    for each in chosen:
        for step in each.now.steps:
            if step.hook not in known and (step.hook == each.now.hook or step.payload):
                raise UsageError(
                    f"The outcome of {each.call.id} comes from {step.hook}, and a test loads only plugins, built-in "
                    "rules and permissions. Choose other calls with --id."
                )


def _case(replayed: Replayed) -> dict[str, Any]:
    call, payload = replayed.call, replayed.call.payload
    options: dict[str, Any] = {part: value for part, value in call.context.items() if part != "session"}
    expected = {"decision": replayed.now.decision, "rewrite": replayed.now.rewrite}
    if not call.is_tool_call:
        return {"event": call.event, "given": call.given, "options": options, **expected}
    options |= {"cwd": call.cwd} | {key: payload[key] for key in ("server_name", "remote_name") if key in payload}
    return {"tool": payload["tool_name"], "given": call.given, "options": options, **expected}
