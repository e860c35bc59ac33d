import pytest

from support.world import SHELL, Approver, ran


async def check(world, name, arguments, user=None):
    async with world.session(user) as session:
        return await session.check_tool(name, arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "event", "fields"),
    [
        ("run_shell_command", {"command": "ls"}, SHELL, "tool_name command timeout_seconds cwd"),
        ("write_file", {"path": "a", "content": ""}, "file_change_before", "tool_name path operation files content"),
        ("edit_file", {"path": "a", "edits": []}, "file_change_before", "tool_name path operation files edits"),
        ("db__query", {}, "mcp_tool_before", "tool_name arguments source server_name remote_name"),
    ],
)
async def test_a_call_meets_its_own_event_second(world, name, arguments, event, fields):
    world.ruby(f"""
        p.hook("{event}", id: "own") {{ |event, ctx| ctx.deny(event.payload.keys.join(" ")) }}
        p.hook("tool_call_before", id: "any") {{ nil }}
    """)
    outcome = await check(world, name, arguments)
    assert (ran(outcome), outcome.message) == (["any", "own"], fields)


async def test_asks_are_put_once_after_every_stage(world):
    world.ruby(f"""
        p.hook("tool_call_before") {{ |_, ctx| ctx.ask("tool?") }}
        p.hook("{SHELL}") {{ |e, ctx| e[:command] == "rm" ? :deny : ctx.modify(command: "ls -l") }}
    """)
    world.config(permissions={"enabled": True})
    user = Approver(True)
    assert not await check(world, "run_shell_command", {"command": "rm"}, user)
    outcome = await check(world, "run_shell_command", {"command": "ls"}, user)
    [request] = user.asked
    assert [ask.hook_id for ask in request.asks] == ["a.rb:tool_call_before:1", "permissions"]
    assert outcome.allowed and outcome.payload["arguments"] == request.payload["arguments"] == {"command": "ls -l"}


@pytest.mark.parametrize("stopper", ["policy", "recheck"])
async def test_the_final_call_is_what_is_judged(world, stopper):
    world.ruby(f"""
        p.hook("tool_call_before", recheck: {str(stopper == "recheck").lower()}) {{ :deny if _1[:arguments]["command"] == "rm" }}
        p.hook("{SHELL}") {{ |_, ctx| ctx.modify(command: "rm") }}
    """)
    world.config(permissions={"enabled": stopper == "policy", "deny": [{"command": "r*"}], "allow": [{"tool": "*"}]})
    assert (await check(world, "run_shell_command", {"command": "ls"})).decision == "deny"


@pytest.mark.parametrize(
    ("policy", "name", "arguments", "wanted"),
    [
        ({}, "read_file", {"path": "a"}, None),
        ({"mode": "other"}, "web_search", {}, "approval required"),
        ({"mode": "read-only"}, "db__query", {}, "read-only mode"),
        ({"mode": "workspace-write"}, "write_file", {"path": "a"}, None),
        (
            {"mode": "workspace-write", "write_scopes": ["src/**"]},
            "edit_file",
            {"path": "src/../a"},
            "path outside write scopes",
        ),
        ({"mode": "workspace-write", "write_scopes": ["src/**"]}, "git_commit", {"paths": ["./src/a"]}, None),
        ({"deny": [{"path": ".env"}], "allow": [{"tool": "*"}]}, "read_file", {"path": "./.env"}, "matched deny rule"),
        ({"allow": [{"command": "git push*"}]}, "run_shell_command", {"command": "git push a"}, None),
        (
            {"allow": [{"command": "git push*"}, {}]},
            "run_shell_command",
            {"command": "git push a/b"},
            "approval required",
        ),
        ({"ask": [{"host": "*.org"}]}, "fetch_raw", {"url": "https://example.org/a"}, "matched ask rule"),
    ],
)
async def test_the_permission_policy(world, policy, name, arguments, wanted):
    world.config(permissions={"enabled": True, **policy})
    assert (await check(world, name, arguments)).message == (wanted and f"{wanted}: {name}")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("run_shell_command", {"command": ["rm", "-rf"]}, "run_shell_command needs its argument command as text"),
        ("terminal", {"cmd": "ls"}, "terminal needs its argument line as text"),
        ("terminal", {"command": "ls"}, "terminal needs its argument line as text"),
        ("terminal", {}, "terminal needs its argument line as text"),
        ("terminal", "rm -rf", "terminal needs its arguments as an object"),
        ("terminal", None, "terminal needs its arguments as an object"),
        ("save", {"file": 7, "text": ""}, "save needs its argument file as text"),
        ("terminal", {"line": "ls", "n": float("nan")}, "arguments of the tool terminal cannot be sent"),
    ],
)
async def test_a_models_malformed_arguments_are_refused_in_the_callers_own_names(world, tool, arguments, message):
    async with world.session() as session:
        session.tool_map = {
            "terminal": ("run_shell_command", {"line": "command"}),
            "save": ("write_file", {"file": "path", "text": "content"}),
        }
        outcome = await session.check_tool(tool, arguments)
    assert not outcome.allowed and message in outcome.message
    assert world.audit[-1]["decision"] == "deny"


@pytest.mark.parametrize("event", ["tool_call_before", "shell_command_before"])
@pytest.mark.parametrize(("policy", "runs"), [("deny", ["alias", "guard"]), ("warn", ["alias"])])
async def test_a_guard_that_only_a_later_rewrite_matches_runs_once_on_it(world, event, policy, runs):
    world.python(
        f"""
        p.hook("{event}", id="guard", order=1, failure_policy="{policy}", match={{"runs": "rm"}})(lambda e, c: c.deny())
        p.hook("shell_command_before", id="alias")(lambda e, c: c.modify(command="rm x"))
        """
    )
    async with world.session() as session:
        outcome = await session.check_tool("run_shell_command", {"command": "tidy"})
    assert (sorted(run.id for run in outcome.trace), outcome.allowed) == (runs, policy == "warn")
