"""A deny or an ask that a hook has printed stands, whatever else goes wrong with its run."""

import shlex

import pytest

from support.hook_files import endpoint
from support.world import SHELL

DENY = '{"decision": "deny", "message": "No."}'


@pytest.mark.parametrize(
    ("printed", "then", "decision", "message"),
    [
        (DENY, "exit 2", "deny", "No."),
        (DENY, "kill -9 $$", "deny", "No."),
        (DENY.replace("deny", "ask"), "echo oops >&2; exit 1", "ask", "No."),
        ('"deny"', "exit 1", "deny", ""),
        (DENY, "sleep 30", "deny", "timed out"),
        (f"Checking...\n{DENY}", "true", "deny", "invalid JSON"),
        ('{"decision": "deny", "message": "not "that""}', "true", "deny", "invalid JSON"),
        ('{"decision": "block"}', "exit 2", "deny", "block"),
        ('{"decision": "allow"}', "exit 2", "warn", "exit 2"),
        ('{"decision": "modify", "payload": {"command": "x"}}', "exit 1", "warn", "exit 1"),
        ("", "exit 2", "warn", "exit 2"),
    ],
)
async def test_a_command(world, printed, then, decision, message):
    command = shlex.join(["sh", "-c", f"printf %s {shlex.quote(printed)}; {then}"])
    world.config(hooks={SHELL: [{"command": command, "timeout_seconds": 1 if "sleep" in then else 20}]})
    outcome = await world.emit(command="ls")
    assert outcome.decision == decision and message in (outcome.message or "")


@pytest.mark.parametrize(("body", "decision"), [(DENY, "deny"), ('{"decision": "allow"}', "warn")])
async def test_an_endpoint_with_an_error_status(world, body, decision):
    with endpoint((403, body)) as server:
        world.config(hooks={SHELL: [{"type": "http", "url": server.url}]})
        assert (await world.emit()).decision == decision
