import pytest

from kward_host import Host, Plugin
from support.world import SHELL


async def outcome_of(match, payload, workspace=".", **context):
    plugin = Plugin()
    plugin.hook(SHELL, match=match)(lambda: "warn")
    async with Host(home=None, plugins=[plugin], on_diagnostic=str) as host:
        return await host.session(workspace).emit(SHELL, payload, **context)


@pytest.mark.parametrize(
    ("match", "payload", "matches"),
    [
        ({"tool": ["a", "b"]}, {"tool_name": "b"}, True),
        ({"tool_name": "a"}, {"tool": "a"}, True),
        ({"tool": "a"}, {"tool_name": "A"}, False),
        ({"server": "s", "mcp_tool": "r"}, {"server_name": "s", "remote_name": "r"}, True),
        ({"server": "s", "mcp_tool": "r"}, {"server_name": "s"}, False),
        ({"phase": "before", "name": SHELL}, {}, True),
        ({"model": "m"}, {"model": "m"}, False),
        ({"size": "1.0e+20", "ok": False}, {"size": 1e20, "ok": False}, True),
        ({"absent": ""}, {}, True),
        ({"tool": []}, {}, False),
        ({"paths": "*.rb"}, {"files": [{"path": "a.py"}, {"path": "b.rb"}]}, True),
        ({"command_regex": "^rm$"}, {"command": "ls\nrm"}, True),
        ({"command_regex": ["(", "ls"]}, {"command": "ls"}, True),
        ({"command_regex": "(", "tool": "other"}, {"command": "ls"}, False),
        ({"command_regex": "rm.-rf"}, {"command": b"rm\xff-rf"}, True),
    ],
)
async def test_a_selector(match, payload, matches):
    assert (await outcome_of(match, payload)).decision == ("warn" if matches else "allow")


async def test_the_envelope_is_matched():
    match = {"frontend": "rpc", "provider": "p", "model": "m"}
    assert (await outcome_of(match, {}, frontend={"name": "rpc"}, agent={"provider": "p", "model": "m"})).trace


@pytest.mark.parametrize(
    ("match", "payload"),
    [
        ({"command_regex": "rm ("}, {"command": "ls"}),
        ({"command_regex": "(?~rm)"}, {"command": "ls"}),
        ({"command_regex": r"^(a|aa)+\1$"}, {"command": "a" * 90 + "!"}),
        ({"path": "a"}, {"path": "a\0b"}),
    ],
)
async def test_a_pattern_that_gives_no_answer_fails_its_hook(match, payload):
    outcome = await outcome_of(match, payload)
    assert (outcome.decision, outcome.trace[0].failed) == ("deny", True)


@pytest.mark.parametrize("glob", ["conf/a", "{work}/conf/a"])
@pytest.mark.parametrize(
    "path", ["conf/a", "./conf/a", "x/../conf//a", "{work}/conf/a", "/{work}/conf/a", "../my work/conf/a", "link/a"]
)
async def test_no_spelling_of_a_path_slips_past(world, glob, path):
    (world.work / "link").symlink_to("conf")
    match = {"path": glob.format(work=world.work)}
    assert (await outcome_of(match, {"path": path.format(work=world.work)}, world.work)).trace


@pytest.mark.parametrize(("glob", "path"), [("conf/a", "x/conf/a"), ("conf/a", "../conf/a"), ("**/my work/*", "a")])
async def test_other_paths_do_not_match(world, glob, path):
    assert not (await outcome_of({"path": glob}, {"path": path}, world.work)).trace


async def test_a_misspelt_selector_is_reported(world):
    world.ruby(f'p.hook("{SHELL}", match: {{ comand_regex: "rm" }}) {{ :deny }}')
    await world.emit()
    assert "a.rb:2: " in world.reported and "Did you mean command_regex?" in world.reported


@pytest.mark.parametrize(
    ("match", "words"),
    [
        ({"comand_regex": "x"}, "Did you mean command_regex?"),
        ({"nope": 1}, "matches on nope, but shell_command_before has only: tool_name"),
        ({"path": ".env"}, "matches on path, but"),
        ({"command": []}, "no value to match"),
        ({"tool": "Bash"}, "Bash as run_shell_command"),
        ({"tool": ["Bash", "run_shell_command"], "model": "m", "runs": "rm", "cwd": "/"}, ""),
    ],
)
async def test_a_match_that_no_call_meets_is_reported_at_load(world, match, words):
    world.python(f'p.hook("shell_command_before", match={match!r})(lambda: None)')
    async with world.session():
        assert words in world.reported
    assert [each.level for each in world.diagnostics] == (["warning"] if words else [])


@pytest.mark.parametrize(("glob", "is_reported"), [("secrets/**", True), ("secrets/**/*", False), ("secrets/*", False)])
async def test_a_glob_that_only_seems_to_cover_subfolders_is_reported_at_load(world, glob, is_reported):
    world.python(f'p.hook("file_change_after", match={{"path": ["a", "{glob}"]}})(lambda: None)')
    async with world.session():
        assert ("covers no subfolder. Write secrets/**/* to" in world.reported) == is_reported


@pytest.mark.parametrize(
    ("glob", "path", "guard_runs", "other_runs"),
    [
        ("config/**/*", "config/.env", True, False),
        ("**/*.pem", ".certs/.a.pem", True, False),
        ("?env", ".env", True, False),
        ("vault/**", "vault/live/.a/b", True, False),
        ("vault/", "vault/live/a", True, False),
        ("{vault/,keys/**}", "keys/a/b", True, False),
        ("./vault/*", "vault/a", True, False),
        ("vault/**", "vault/a", True, True),
        ("vault/*", "vault/live/a", False, False),
        ("vault/", "vaults/a", False, False),
        ("vault/**", "vault/../README.md", False, False),
    ],
)
async def test_a_guards_glob_covers_hidden_files_and_subfolders(world, glob, path, guard_runs, other_runs):
    entry = {"command": "true", "match": {"path": glob}}
    world.config(
        hooks={"file_change_before": [entry | {"id": "entry", "failure_policy": "ask"}, entry | {"id": "other"}]}
    )
    world.python(f'p.hook("file_change_before", id="guard", match={{"path": "{glob}"}})(lambda: None)')
    outcome = await world.emit("file_change_before", path=path)
    assert [run.id for run in outcome.trace] == ["entry", "guard"] * guard_runs + ["other"] * other_runs
