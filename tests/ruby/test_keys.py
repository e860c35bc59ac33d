"""In Ruby, an event's data and stored values answer to both kinds of key, and are otherwise what they are in Kward."""

import pytest

CALL = {"tool_name": "edit", "arguments": {"path": "a", "edits": [{"old_text": "x"}]}}


async def value_of(world, expression):
    world.ruby(f'p.hook("tool_call_before") {{ |e, ctx| a = e[:arguments]; ctx.warn(({expression}).to_json) }}')
    return (await world.emit("tool_call_before", **CALL)).message


@pytest.mark.parametrize(
    "expression",
    [
        '[e["tool_name"], e.payload["tool_name"], e.to_h["payload"]["tool_name"]] == ["edit"] * 3',
        '[a[:path], a.fetch(:path, 1), a.values_at(:path)[0], a.dup[:path], a.merge({})[:path]] == ["a"] * 5',
        'e.payload.dig("arguments", :edits, 0, :old_text) == "x" && a.key?(:path) && a.slice(:path).size == 1',
        'e.workspace["root"] == e.workspace[:root]',
        '(a in { path: "a" }) && (a in { path: "a", **rest }) && rest.size == 1',
    ],
)
async def test_the_other_kind_of_key_finds_the_value_and_the_author_hears_once(world, expression):
    assert await value_of(world, f"2.times.all? {{ {expression} }}") == "true"
    [notice] = world.diagnostics
    assert (notice.level, notice.line) == ("notice", 2) and "in Kward the key" in notice.message


async def test_a_plugin_that_works_in_kward_sees_no_difference(world):
    checks = [
        'a == { "path" => "a", "edits" => [{ "old_text" => "x" }] } && a.instance_of?(Hash) && a.frozen?',
        "e.payload.keys == %i[tool_name arguments] && (e.payload in { tool_name: String, arguments: Hash })",
        "Marshal.load(Marshal.dump(e.payload)) == e.payload && Marshal.load(Marshal.dump(e))[:arguments] == a",
        """JSON.generate(a) == '{"path":"a","edits":[{"old_text":"x"}]}' && YAML.safe_load(a.to_yaml) == a""",
        'e.payload.to_yaml == { **e.payload }.to_yaml && e[:server_name].nil? && a["absent"].nil?',
    ]
    assert await value_of(world, f"[{', '.join(f'({each})' for each in checks)}]") == "[true,true,true,true,true]"
    assert not world.reported


async def test_stored_symbols_are_found_after_a_reload(world):
    world.ruby(
        """
        p.command("lock") { p.host.storage.put("lock", { on: { by: "me" }, "n" => 1 }) && nil }
        p.command("count") { p.host.storage.put("lock", p.host.storage.get("lock").tap { _1[:n] += 1 }) && nil }
        p.command("read") { p.host.storage.get("lock").then { "#{_1[:on][:by]} #{_1["on"]["by"]} #{_1[:n]}" } }
        """,
        id="a",
    )
    async with world.session() as session:
        await session.run_command("lock")
        assert (await session.run_command("read")).message == "me me 1"
        await world.host.reload()
        await session.run_command("count")
        await world.host.reload()
        assert (await session.run_command("read")).message == "me me 2"


@pytest.mark.parametrize("of", ["e", "e.payload"])
async def test_a_field_that_the_event_never_has_is_reported_once(world, either, of):
    python = 'e["comand"], e["cwd"]' if of == "e" else 'e.payload.get("comand"), e.payload.get("cwd")'
    either(
        f'p.hook("shell_command_before") {{ |e| {of}[:comand] || {of}[:cwd] }}',
        f'p.hook("shell_command_before")(lambda e: max(map(bool, ({python}))) or None)',
    )
    async with world.session() as session:
        for _ in range(2):
            assert await session.emit("shell_command_before", {"command": "ls"})
    [warning] = world.diagnostics
    assert warning.line == 2 and "never has the field comand" in warning.message and "mean command?" in warning.message
