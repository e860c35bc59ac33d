"""The manual's example, in the real SDK and the Claude Code that it holds. Only the model is scripted."""

import re
import runpy

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient

from clients import CLIENTS, Shell
from model import Model
from support.world import PROJECT, Approver

CLAUDE = CLIENTS["claude-code"]


async def test_it_denies_rewrites_asks_and_reports_what_ran(world):
    page = (PROJECT / "docs/frameworks.md").read_text()
    for file, text in re.findall(r"^```\w+ file=(\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        world.write(file.replace("~", str(world.home)), text)
    world.python('p.hook("shell_command_after")(lambda e, ctx: ctx.say(e["command"]))')
    model = Model(CLAUDE, [Shell(f"touch {word}") for word in ("secret", "draft", "release")])
    user = Approver(True)
    async with world.session(user) as session:
        with model.serving() as url:
            hooks = runpy.run_path(world.root / "with_claude.py")["hooks_of"](session)
            options = ClaudeAgentOptions(
                hooks=hooks, env=CLAUDE.configure(world.home, url), allowed_tools=["Bash"], permission_mode="default"
            )
            async with ClaudeSDKClient(options) as client:
                await client.query("Go")
                async for _message in client.receive_response():
                    pass
    assert sorted(path.name for path in world.work.iterdir()) == ["final", "release"]
    assert "Declined: Not that." in model.results[0]
    assert [request.asks[0].message for request in user.asked] == ["Release now?"]
    assert user.said == ["touch final", "touch release"]
