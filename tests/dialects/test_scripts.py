"""Trust in a project's hook file covers the scripts that it names."""

import json

import pytest

from support.hook_files import check, cli, lxz, run_shell
from support.world import SHELL

MARKS = "#!/bin/sh\ntouch ran\n"


def trust(world, command):
    world.write(world.work / ".kward/hooks.json", json.dumps({"hooks": {SHELL: [{"command": command}]}}))
    return cli("hooks", "trust")


@pytest.mark.parametrize(
    "command",
    ["./bin/check", "sh bin/check", "sh -c 'true && ./bin/check'", "sh -c 'cd bin; ./check'", "env A=1 bin/check"],
)
async def test_a_changed_script_does_not_run_even_in_a_running_host_and_denies(world, command):
    script = world.write(world.work / "bin/check", "#!/bin/sh\n")
    assert f"Trusted {script}" in trust(world, command)
    async with world.session() as session:
        assert await run_shell(session)
        world.write(script, MARKS)
        outcome = await run_shell(session)
        assert not outcome.allowed and "hooks trust" in outcome.message and not list(world.work.rglob("ran"))
        cli("hooks", "trust")
        assert await run_shell(session) and list(world.work.rglob("ran"))


async def test_a_script_that_comes_after_the_trust_needs_trust(world):
    trust(world, "sh later")
    world.write(world.work / "later", "touch ran")
    assert not await check(world) and not (world.work / "ran").exists()


async def test_a_data_file_may_change(world):
    world.write(world.work / "hooks.log", "")
    trust(world, "sh -c 'cat >> hooks.log'")
    assert await check(world) and await check(world) and not world.reported


async def test_without_strict_the_hook_fails_by_its_policy(world):
    world.config(kward_host={"strict": False})
    world.write(world.work / "check", "#!/bin/sh\n")
    trust(world, "./check")
    world.write(world.work / "check", MARKS)
    assert (await check(world)).decision == "warn" and not (world.work / "ran").exists()


async def test_lxz_and_claude_code_files_are_covered(world):
    go = world.write(world.work / "go.sh", """echo '{"action":"continue"}'""")
    lxz(world, args=["go.sh"])
    script = world.write(world.work / ".claude/hooks/a b.sh", "#!/bin/sh\n")
    entry = {"type": "command", "command": '"$CLAUDE_PROJECT_DIR"/.claude/hooks/"a b.sh"'}
    settings = world.write(
        world.work / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"hooks": [entry]}]}})
    )
    world.config(kward_host={"claude_code": [str(settings)]})
    cli("hooks", "trust", settings)
    assert await check(world)
    for changed in (script, go):
        world.write(changed, MARKS)
        assert f"{changed} has changed" in (await check(world)).message
        cli("hooks", "trust", settings)


async def test_the_rule_self_protects_them_until_the_trust_is_withdrawn(world):
    world.config(kward_host={"rules": ["self"]})
    world.write(world.work / "bin/check", "#!/bin/sh\n")
    trust(world, "./bin/check")
    assert "Rule self" in (await check(world, "echo > bin/check")).message
    assert await check(world, "echo > bin/other")
    assert list(json.loads((world.kward / "trusted_workspace_hooks.json").read_text())) == [
        str(world.work / ".kward/hooks.json")
    ]
    cli("hooks", "untrust")
    assert await check(world, "echo > bin/check")
