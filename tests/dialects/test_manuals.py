"""The examples of both manuals, cut from their text and run as they are."""

import json
import re
import shutil

import pytest

from support.hook_files import activate, cli, run_shell
from support.world import PROJECT, ran

REFERENCE = PROJECT.parent / "shared/reference"
pytestmark = [
    pytest.mark.skipif(not REFERENCE.is_dir(), reason="the manuals are not beside the project"),
    pytest.mark.skipif(not shutil.which("node"), reason="LXZ's example needs Node"),
]


def example(manual, pattern):
    return re.search(pattern, (REFERENCE / f"{manual}-hooks.txt").read_text(), re.MULTILINE | re.DOTALL)[0]


async def test_both_examples_run_in_one_stack_with_ruby_and_python(world):
    world.write("p/hooks/hooks.json", example("kairo-code", r"^\{$.*?^\}$"))
    world.write("p/scripts/check.sh", "#!/bin/sh\n! grep -q KAIRO_BLOCK || { echo Not that. >&2; exit 2; }")
    activate(world.root / "p")
    world.write(world.work / ".lxz/hooks/check-tool.json", example("lxz", r"^\{$.*?^\}$"))
    world.write(world.work / ".lxz/scripts/check-tool.cjs", example("lxz", r"^// Input.*?\)\)$"))
    cli("hooks", "trust")
    world.ruby("""
        p.hook("tool_call_before", id: "ruby", order: 10) do |event, ctx|
          ctx.modify({arguments: {"command" => event[:arguments]["command"].upcase}})
        end
    """)
    world.python('p.hook("tool_call_before", id="python", order=200)(lambda event, ctx: ctx.warn("Seen."))')
    stack = ["ruby", "kairo:p:001", "lxz:check-tool.json", "python"]
    async with world.session() as session:
        outcome = await run_shell(session)
        assert (outcome.allowed, outcome.warnings, ran(outcome)) == (True, ["Seen."], stack)
        outcome = await run_shell(session, "echo kairo_block")
        assert (outcome.allowed, outcome.message, ran(outcome)) == (False, "Not that.", stack[:2])
        outcome = await run_shell(session, "echo lxz_demo_block")
        assert (outcome.message, ran(outcome)) == ("The demonstration rule blocked this tool call", stack[:3])
    assert not world.reported and '"failed"' not in json.dumps(world.audit)
