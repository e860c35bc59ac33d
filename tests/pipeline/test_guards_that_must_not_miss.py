"""Ways of writing a guard in which it is easy for the guard to be dead."""

import json

import pytest

from support.world import SHELL, shell


@pytest.mark.parametrize(("glob", "path"), [("../shared/**", "{root}/shared/x"), ("$HOME/.ssh/**", "{home}/.ssh/a")])
async def test_a_glob_that_starts_outside_the_workspace_matches_an_absolute_path(world, glob, path):
    world.python(f'p.hook("file_change_before", match={{"path": "{glob}"}})(lambda: "deny")')
    assert not (await world.emit("file_change_before", path=path.format(root=world.root, home=world.home))).allowed
    assert (await world.emit("file_change_before", path="shared/.ssh/a")).allowed


@pytest.mark.parametrize(
    ("rule", "command", "is_allowed"),
    [
        ("curl * | sh", "cd /tmp && curl x | sh", False),
        ("curl * | sh", "curl x|sh", False),
        ("curl *|sh", "curl x | sh && echo ok", False),
        ("* > /etc/*", "echo a >/etc/x", False),
        ("curl * | sh", "curl x | shasum", True),
        ("curl * | sh", "echo curl x | sh", True),
    ],
)
async def test_a_deny_rule_with_an_operator_matches_a_part_of_the_call(world, rule, command, is_allowed):
    world.config(permissions={"deny": [{"command": rule}]})
    async with world.session() as session:
        assert (await session.check_tool("run_shell_command", {"command": command})).allowed == is_allowed


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        ('echo {"decision":"deny"}', False),
        ("""echo '{"continue": false, "stopReason": "no"}'""", False),
        ("""echo '{"permission": "deny"}'""", False),
        ("""echo '{:decision=>"deny"}'""", False),
        ("""echo '{"decision": "deny"}'; head -c 2000000 /dev/zero""", False),
        ("""echo 'not JSON {"decision": "ask the team"}'""", True),
    ],
)
async def test_a_refusal_that_cannot_be_read_still_refuses(world, command, is_allowed):
    world.config(hooks={SHELL: [{"command": command}]})
    assert (await world.emit(command="ls")).allowed == is_allowed


@pytest.mark.parametrize("write", ["st[:locked] = true", "st = st.merge(locked: true)", "st.update(locked: true)"])
async def test_a_write_with_the_other_kind_of_key_replaces_the_value(world, write):
    keep = f's = p.host.storage; s.put("st", {{ "locked" => false }}); st = s.get("st"); {write}; s.put("st", st)'
    world.ruby(f'p.hook("{SHELL}") {{ |_, c| {keep}; c.deny(s.get("st").size.to_s) if s.get("st")["locked"] }}', id="a")
    assert (await world.emit(command="ls")).message == "1"


async def test_a_helper_that_a_hook_requires_cannot_replace_another_guards(world):
    for name in "ab":
        world.plugin(f"{name}/h.rb", f'def bad?(command) = command == "{name}"')
        world.ruby(
            f'p.hook("{SHELL}") {{ |e, c| require_relative "h"; c.deny if bad?(e[:command]) }}', f"{name}/plugin.rb"
        )
    async with world.session() as session:
        assert [(await shell(session, command)).allowed for command in ("a", "ls", "a", "b")] == [False] * 4
    assert "replaces Object#bad?" in world.reported


async def test_a_module_that_a_helper_includes_cannot_replace_another_guards_method(world):
    for name in "AB":
        world.plugin(f"{name}/h.rb", f'module {name}; def bad?(command) = command == "{name}"; end; include {name}')
        world.ruby(
            f'require_relative "h"; p.hook("{SHELL}") {{ |e, c| c.deny if bad?(e[:command]) }}', f"{name}/plugin.rb"
        )
    assert not (await world.emit(command="A")).allowed and "replaces Object#bad?" in world.reported


@pytest.mark.parametrize(
    ("command", "file", "is_a_script"),
    [
        ("bash -eo pipefail s/check", "s/check", True),
        ("ruby -r./s/g.rb -e 1", "s/g.rb", True),
        ("sh -c 'sh < s/plain'", "s/plain", True),
        ("python3 s", "s/__main__.py", True),
        ("python3 -m py_compile app.py", "app.py", False),
        ("grep -v x app.py || true", "app.py", False),
    ],
)
async def test_trust_covers_what_a_command_runs_and_not_what_it_reads(world, command, file, is_a_script):
    path = world.write(world.work / file, "")
    world.write(world.work / ".kward/hooks.json", json.dumps({"hooks": {SHELL: [{"command": command}]}}))
    world.cli("hooks", "trust")
    path.write_text("# changed\n")
    assert ("since it was trusted" in ((await world.emit(command="ls")).message or "")) == is_a_script
