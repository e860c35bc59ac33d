"""MCP by its specification: results, pages, changes and names."""

import asyncio
import json
import re
import sys

import pytest
from mcp_types import CallToolResult

from kward_host.backends.mcp import McpPool, McpServer
from kward_host.backends.mcp_results import McpResult
from kward_host.base.tasks.concurrency import Workers
from support.scripted_model import call
from support.talking import talking
from support.world import CLI, PATIENCE, PROJECT, until

NO = {"decision": "deny", "message": "No."}
IMAGE = {"type": "image", "data": "", "mimeType": "image/png"}


def text(value):
    return {"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}


def resource(**content):
    return {"type": "resource", "resource": {"uri": "memo://a", **content}}


def scripted(**script):
    args = [str(PROJECT / "tests/support/mcp_scripted.py"), json.dumps(script)]
    return {"command": sys.executable, "args": args, "timeout_seconds": PATIENCE}


@pytest.fixture
async def pool():
    pool = McpPool(Workers(print), "1")
    yield pool
    await pool.close()


@pytest.mark.parametrize(
    ("content", "structured", "expected"),
    [
        ([resource(text="inside")], None, "inside"),
        ([resource(blob=""), IMAGE], None, "[resource: memo://a]\n[image: image/png]"),
        ([{"type": "resource_link", "uri": "memo://a", "name": "a"}], None, "[resource_link: memo://a]"),
        ([text("Three.")], {"n": 3}, 'Three.\n{"n": 3}'),
        ([], {"n": 3}, '{"n": 3}'),
        ([text('{ "n":3 }')], {"n": 3}, '{ "n":3 }'),
        ([text("hi")], {"result": "hi"}, "hi"),
        ([text("1"), text("2")], {"result": [1, 2]}, "1\n2"),
    ],
)
def test_a_result_loses_nothing_and_repeats_nothing(content, structured, expected):
    result = CallToolResult.model_validate({"content": content, "structuredContent": structured})
    assert McpResult.of(result).text == expected


@pytest.mark.parametrize(
    "result",
    [
        {"content": [resource(text=json.dumps(NO))]},
        {"content": [text("Refused.")], "structuredContent": NO},
        {"content": [text(NO), IMAGE], "structuredContent": {"score": 3}},
        {"content": [text({"decision": "allow"})], "structuredContent": NO},
    ],
)
async def test_a_hooks_deny_counts_wherever_the_result_has_it(world, result):
    hook = {"type": "mcp_tool", "server": "s", "tool": "check", "timeout_seconds": PATIENCE}
    world.config(mcpServers={"s": scripted(result=result)}, hooks={"turn_start": hook})
    assert (await world.emit("turn_start")).message == "No."


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ({"first": [["a"], ""], "": [["b"], "2"], "2": [["c"], None]}, "abc"),
        ({"first": [["a"], ""], "": [["a"], ""]}, "a"),
        ({"first": [["a"], ""]}, "a"),
    ],
    ids=["an empty cursor pages on", "a repeated one ends", "a refused empty one ends"],
)
async def test_every_page_of_tools_is_read(world, pool, pages, names):
    tools = await pool.tools(McpServer.read("s", scripted(pages=pages)), str(world.work))
    assert [tool.remote_name for tool in tools] == list(names)


async def test_a_server_that_tells_only_subscribers_of_changes_is_followed(world, pool):
    world.python('p.tool("a", description="A.")(lambda: "a")', id="a")
    server, work = McpServer("host", (*CLI, "mcp"), (), PATIENCE), str(world.work)
    assert len(await pool.tools(server, work)) == 1
    world.python('p.tool("b", description="B.")(lambda: "b")', "b.py", id="b")
    await until(lambda: pool.changes)
    assert len(await asyncio.wait_for(pool.tools(server, work), PATIENCE)) == 2


async def test_a_tool_that_is_added_during_a_turn_can_be_called_in_it(world, model):
    world.config(mcpServers={"s": scripted(later=["new"])})
    model.script(call("s__check"), call("s__new"), "done")
    async with talking(world) as talk:
        await talk.say()
    assert model.results == ["check", "new"]


async def test_tools_whose_names_collide_or_are_too_long_can_each_be_called(world, model):
    names = ["a.b", "a_b", "x" * 70, "x" * 71]
    world.config(
        mcpServers={
            "1st server": scripted(pages={"first": [names, None]}),
            "s": scripted(pages={"first": [names, None]}),
        }
    )
    model.script(lambda _: [call(name) for name in model.tools() if "__" in name], "done")
    async with talking(world) as talk:
        await talk.say()
    assert model.results == names * 2
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name) for name in model.tools())


async def test_a_guard_still_matches_a_renamed_tool_by_kwards_name(world, model):
    guard = {"command": "false", "failure_policy": "deny", "match": {"tool": f"tracker__{'x' * 60}"}}
    world.config(
        mcpServers={"tracker": scripted(pages={"first": [["x" * 60], None]})}, hooks={"tool_call_before": guard}
    )
    model.script(lambda _: call(model.tools()[-1]), "done")
    async with talking(world) as talk:
        await talk.say()
    assert model.results[0].startswith("Declined")
