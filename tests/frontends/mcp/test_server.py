import asyncio
import os
from subprocess import PIPE, Popen

from mcp.client.client import Client
from mcp.client.stdio import StdioServerParameters

from support.world import CLI, PATIENCE, until

TOOLS = """
puts "noise"
p.prompt_context { "Be brief." }
p.tool("echo", description: "Echo.", schema: { type: "object", properties: { text: { type: "string" } } }) { |args| args["text"] }
p.hook("tool_call_before") { |e, ctx| ctx.deny("No secrets.") if e.payload[:arguments]["text"] == "secret" }
p.hook("tool_call_before", id: "broken") { |e| raise "oops" if e.payload[:arguments]["text"] == "crash" }
"""
ANOTHER = 'p.tool("more", description: "More.") { "more" }'


def client(**options):
    return Client(StdioServerParameters(command=CLI[0], args=[*CLI[1:], "mcp"], env=dict(os.environ)), **options)


async def test_tools_are_called_through_the_hooks_and_a_change_is_told(world):
    world.ruby(TOOLS, id="a")
    told = []

    async def hear(message):
        told.append(message.method)

    async with client(mode="legacy", message_handler=hear) as agent:
        assert agent.instructions == "Be brief."
        assert [tool.name for tool in (await agent.list_tools()).tools] == ["echo"]
        results = [await agent.call_tool("echo", {"text": text}) for text in ("hi", "secret")]
        assert [(each.content[0].text, each.is_error) for each in results] == [
            ("hi", False),
            ("Declined: No secrets.", True),
        ]
        assert (await agent.call_tool("missing", {})).is_error
        crashed = (await agent.call_tool("echo", {"text": "crash"})).content[0].text
        assert "Hook broken failed" in crashed and "hooks disable" not in crashed
        world.ruby(ANOTHER, "b.rb", id="b")
        await until(lambda: "notifications/tools/list_changed" in told)
        assert (await agent.call_tool("more", {})).content[0].text == "more"


async def test_a_client_that_subscribes_is_told_too(world):
    world.ruby(TOOLS, id="a")
    async with client() as agent, agent.listen(tools_list_changed=True) as changes:
        await agent.list_tools()
        world.ruby(ANOTHER, "b.rb", id="b")
        await asyncio.wait_for(anext(aiter(changes)), PATIENCE)
        assert [tool.name for tool in (await agent.list_tools()).tools] == ["echo", "more"]


def test_under_strict_a_plugin_that_does_not_load_ends_the_server_while_stdin_is_open(world):
    world.config(kward_host={"strict": True})
    world.plugin("b.py", "print('noise'); 1 / 0")
    with Popen([*CLI, "mcp"], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as server:
        assert server.wait(PATIENCE) == 1 and server.stdout.read() == ""
        said = server.stderr.read()
    assert "b.py:1: skipping this plugin" in said and "Traceback" not in said


def test_a_signal_ends_the_server_while_stdin_is_open(world):
    with Popen([*CLI, "mcp"], stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as server:
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=server.stdin, flush=True)
        assert '"id":1' in server.stdout.readline()
        server.terminate()
        assert server.wait(PATIENCE) == 130 and "Traceback" not in server.stderr.read()
