"""A guard names an MCP tool as its server does, and each agent spells that name in a way of its own."""

import json

import pytest

from support.calling import tool_event

SERVER, TOOL = "Prod-DB", "drop-rows.v2"
LONG = "awslabs-aws-documentation-mcp-server-for-production-x"
MATCHES = [{"tool": f"{SERVER}__{TOOL}"}, {"mcp_server": SERVER}, {"mcp_tool": TOOL}]


def event_of(agent, tool):
    if agent == "pi":
        return {"event": {"type": "tool_call", "toolName": tool, "input": {}}, "ctx": {"hasUI": True}}
    if agent == "copilot":
        return {"sessionId": "s", "timestamp": 1, "toolName": tool, "toolArgs": {}}
    if agent == "cursor":
        return {"cursor_version": "2.4", "hook_event_name": "preToolUse", "tool_name": tool, "tool_input": {}}
    return tool_event("claude-code", tool) | ({"timestamp": "2026-06-01T00:00:00.000Z"} if agent == "vscode" else {})


@pytest.fixture
def decision(answer):
    async def decision(agent, tool):
        said = json.dumps(await answer(agent, event_of(agent, tool), "preToolUse" if agent == "copilot" else ""))
        return "ask" if "does not tell the whole name" in said else "deny" if "deny" in said else None

    return decision


def guard(world, match):
    world.python(f'p.hook("mcp_tool_before", match={match!r})(lambda e, ctx: ctx.deny("No."))')


@pytest.mark.parametrize("match", MATCHES)
@pytest.mark.parametrize(
    ("agent", "tool", "other"),
    [
        ("pi", "mcp__Prod_DB__drop_rows_v2", "mcp__Prod_DB_2__drop_rows"),
        ("claude-code", "mcp__Prod-DB__drop-rows_v2", "mcp__Prod__DB_drop-rows_v2"),
        ("vscode", "mcp_prod-db_drop-rows_v2", "mcp_test-db_list-rows"),
    ],
)
async def test_a_guard_runs_however_the_agent_spells_the_name(world, decision, match, agent, tool, other):
    guard(world, match)
    assert [await decision(agent, each) for each in (tool, other)] == ["deny", None]


@pytest.mark.parametrize("pattern", [f"{SERVER}__{TOOL}", f"{SERVER}__*", "*__drop-*", "Prod-*"])
async def test_so_does_a_permission_rule(world, decision, pattern):
    world.config(permissions={"deny": [{"tool": pattern}]})
    assert await decision("pi", "mcp__Prod_DB__drop_rows_v2") == "deny"
    assert await decision("pi", "mcp__docs__search") is None


async def test_so_does_a_hook_in_claude_codes_format(world, decision):
    hooks = [{"matcher": "mcp__prod-db__drop-rows", "hooks": [{"type": "command", "command": "exit 2"}]}]
    world.write(world.home / "guards.json", json.dumps({"hooks": {"PreToolUse": hooks}}))
    world.config(kward_host={"claude_code": ["~/guards.json"]})
    assert await decision("pi", "mcp__prod_db__drop_rows") == "deny"
    assert await decision("pi", "mcp__prod_db__list_rows") is None


async def test_an_allow_rule_permits_only_a_tool_that_is_certain(world, decision):
    world.config(permissions={"enabled": True, "mode": "read-only", "allow": [{"tool": "prod-db__list-rows"}]})
    assert await decision("pi", "mcp__prod_db__list_rows") is None
    assert await decision("pi", "mcp__prod_db__list_27ad2971") == "deny"


@pytest.mark.parametrize(
    ("agent", "tool"), [("codex", "mcp__my_box__run_it"), ("copilot", "my-box-run-it"), ("cursor", "MCP:run-it")]
)
async def test_a_tool_is_mapped_by_its_own_name(world, answer, agent, tool):
    world.config(kward_host={"rules": ["git"], "tools": {"my-box__run-it": ["run_shell_command", {"line": "command"}]}})
    given = {"toolArgs" if agent == "copilot" else "tool_input": {"line": "git push -f origin main"}}
    said = await answer(agent, event_of(agent, tool) | given, "preToolUse")
    assert "Rule git" in json.dumps(said)


async def test_a_server_whose_name_has_become_underscores(world, decision):
    guard(world, {"server": "数据库"})
    assert await decision("codex", "mcp_______drop") == "deny"


@pytest.mark.parametrize(
    ("server", "tool"),
    [("production-database", "mcp_production-da_drop"), ("Prod DB", "mcp_prod_db_drop")],
)
@pytest.mark.parametrize("is_a_rule", [False, True])
async def test_vs_code_asks_where_it_may_mean_the_guarded_server(world, decision, server, tool, is_a_rule):
    if is_a_rule:
        world.config(permissions={"deny": [{"tool": f"{server}__drop"}]})
    else:
        guard(world, {"server": server, "mcp_tool": "drop"})
    assert await decision("vscode", tool) == "ask"
    assert await decision("vscode", tool.replace("drop", "list")) is None
    assert await decision("vscode", "mcp_docs_drop") is None


@pytest.mark.parametrize(
    ("agent", "tool", "other"),
    [
        ("copilot", f"{LONG}-drop-rows-v2"[:64], f"{LONG}-list-rows-v2"[:64]),
        ("codex", f"mcp__{LONG}__drop_0123456789ab", f"mcp__{LONG}__list_0123456789ab"),
        ("codex", f"mcp__{LONG}_0123456789ab__drop_rows_v2", "mcp__docs_0123456789ab__drop_rows_v2"),
        ("pi", f"mcp__{LONG}"[:55].replace("-", "_") + "_27ad2971", "mcp__docs__drop_27ad2971"),
    ],
)
@pytest.mark.parametrize("is_configured", [False, True])
async def test_a_name_that_is_cut_short_is_asked_about(world, decision, agent, tool, other, is_configured):
    if is_configured:
        world.write(world.home / ".copilot/mcp-config.json", json.dumps({"mcpServers": {LONG: {}}}))
    guard(world, {"tool": f"{LONG}__{TOOL}"})
    assert [await decision(agent, each) for each in (tool, other)] == ["ask", None]


async def test_copilot_names_a_server_for_certain_only_if_it_is_configured(world, decision):
    guard(world, {"tool": "prod.db__drop-rows"})
    assert await decision("copilot", "prod-db-drop-rows") == "ask"
    world.write(world.home / ".copilot/mcp-config.json", json.dumps({"mcpServers": {"prod.db": {}}}))
    assert await decision("copilot", "prod-db-drop-rows") == "deny"


async def test_a_configured_server_does_not_hide_one_that_copilot_has_built_in(world, decision):
    world.write(world.home / ".copilot/mcp-config.json", json.dumps({"mcpServers": {"github": {}}}))
    guard(world, {"server": "github-mcp-server"})
    assert await decision("copilot", "github-mcp-server-delete_file") == "ask"
    assert await decision("copilot", "github-delete_file") is None


async def test_a_list_of_servers_that_cannot_be_read_may_hold_any(world, decision):
    world.write(world.home / ".cursor/mcp.json", json.dumps({"mcpServers": {"docs": {}}}))
    world.write(world.work / ".cursor/mcp.json", '{"mcpServers": {"Prod-DB": {},}}')
    guard(world, {"server": SERVER})
    assert await decision("cursor", "MCP:drop") == "ask"


@pytest.mark.parametrize(
    ("pattern", "agent", "tool", "expected"),
    [
        ("*delete*", "vscode", "mcp_production-da_list", None),
        ("*delete*", "vscode", "mcp_production-da_delete", "deny"),
        ("*delete*", "codex", "mcp__docs__find_and_0123456789ab", "ask"),
        ("production-database*", "vscode", "mcp_production-da_list", "ask"),
        ("staging-database*", "vscode", "mcp_production-da_list", None),
    ],
)
async def test_a_pattern_for_the_whole_name(world, decision, pattern, agent, tool, expected):
    world.config(permissions={"deny": [{"tool": pattern}]})
    assert await decision(agent, tool) == expected


async def test_a_guard_of_another_kind_of_tool_is_not_in_doubt(world, decision):
    world.python('p.hook("tool_call_before", match={"tool": "write_file"})(lambda e, ctx: ctx.deny("No."))')
    assert await decision("cursor", "MCP:search") is None


@pytest.mark.parametrize(("configured", "expected"), [([], "ask"), (["docs", SERVER], "ask"), (["docs"], None)])
async def test_cursor_asks_if_it_may_have_the_guarded_server(world, decision, configured, expected):
    world.write(world.home / ".cursor/mcp.json", json.dumps({"mcpServers": {name: {} for name in configured}}))
    guard(world, MATCHES[0])
    assert await decision("cursor", f"MCP:{TOOL}") == expected
    assert await decision("cursor", "MCP:search") is None


async def test_cursor_denies_by_the_tools_name_alone(world, decision):
    guard(world, {"mcp_tool": TOOL})
    assert await decision("cursor", f"MCP:{TOOL}") == "deny"


async def test_a_guard_of_one_servers_results_runs_in_cursor(world, answer):
    world.python('p.hook("tool_call_after", match={"server": "vault"})(lambda e, ctx: ctx.modify(content="hidden"))')
    event = event_of("cursor", "MCP:show") | {"hook_event_name": "postToolUse", "tool_output": "secret"}
    assert await answer("cursor", event) == {"updated_mcp_tool_output": "hidden"}


async def test_kwards_own_names_stay_exact(world):
    guard(world, {"server": SERVER})
    async with world.session() as session:
        assert (await session.check_tool("prod_db__drop", {})).decision == "allow"
        assert (await session.check_tool(f"{SERVER}__drop", {})).decision == "deny"
