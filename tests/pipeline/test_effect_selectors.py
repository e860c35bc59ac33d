"""`event.effects`, and the selectors on it, in hooks of every kind. The commands are only data."""

import json
import subprocess
import sys

import pytest

import kward_host.effects
from kward_host import Plugin
from support.world import SHELL, Approver, ran, shell

FORCE = "git push -f|--force"


def denier(match, event=SHELL, **options):
    plugin = Plugin()
    plugin.hook(event, id="guard", match=match, **options)(lambda event, ctx: ctx.deny("No."))
    return plugin


def recorder(seen, event="tool_call_before"):
    plugin = Plugin()
    plugin.hook(event)(lambda event, ctx: seen.append(event.effects))
    return plugin


@pytest.mark.parametrize("language", ["ruby", "python", "command"])
async def test_runs_selects_a_hook_of_any_language(world, language):
    if language == "ruby":
        world.ruby(f'p.hook("{SHELL}", match: {{ runs: "{FORCE}" }}) {{ :deny }}')
    elif language == "python":
        world.python(f'p.hook("{SHELL}", match={{"runs": "{FORCE}"}})(lambda: "deny")')
    else:
        world.guard("false", match={"runs": FORCE})
    async with world.session() as session:
        assert (await shell(session, "make && sudo git -C a push -uf 2>&1 | tail")).decision == "deny"
        assert ran(await shell(session, "git commit -m 'git push -f'")) == []
    assert world.reported == ""


@pytest.mark.parametrize(
    ("match", "command", "why"),
    [
        ({"runs": FORCE}, "git push $FLAGS", "the argument $FLAGS is unknown"),
        ({"runs": FORCE}, 'git push -f "open', "it cannot be parsed"),
        ({"runs": FORCE}, "git " + "$(" * 50, "it nests over 40 deep"),
        ({"reads": "**/.env"}, "cat .env )", "it cannot be parsed"),
    ],
)
async def test_a_deny_in_doubt_is_an_ask_that_says_why(world, match, command, why):
    async with world.session(Approver(True), plugins=[denier(match)]) as session:
        outcome = await shell(session, command)
    assert (outcome.decision, outcome.allowed) == ("ask", True)
    assert outcome.message.startswith("No.\nThis is not certain:") and why in outcome.message


async def test_a_certain_match_denies_whatever_else_is_in_doubt(world):
    async with world.session(plugins=[denier({"runs": FORCE})]) as session:
        assert (await shell(session, "git push $FLAGS; git push -f; sh -c 'git \"'")).decision == "deny"


async def test_text_that_cannot_be_parsed_and_lacks_the_program_matches_nothing(world):
    async with world.session(plugins=[denier({"runs": FORCE})]) as session:
        assert ran(await shell(session, 'digit "open')) == []


async def test_a_hook_that_fails_in_doubt_still_denies(world):
    world.guard("false", match={"runs": FORCE})
    assert (await world.emit(command="git push $FLAGS")).decision == "deny"


async def test_a_rewrite_is_matched_too(world):
    rewriter = Plugin()
    rewriter.hook(SHELL, order=200)(lambda event, ctx: ctx.modify(command="git push -f"))
    async with world.session(plugins=[rewriter, denier({"runs": FORCE}, recheck=True)]) as session:
        assert (await shell(session, "git push")).decision == "deny"


@pytest.mark.parametrize(
    ("key", "tool", "arguments", "matches"),
    [
        ("reads", "read_file", {"path": "conf/a"}, True),
        ("reads", "list_directory", {"path": "conf"}, False),
        ("reads", "write_file", {"path": "conf/a", "content": ""}, False),
        ("reads", "run_shell_command", {"command": "cd conf && cat a"}, True),
        ("reads", "files__read_many", {"paths": ["conf/a"]}, True),
        ("writes", "files__write_file", {"path": "conf/a"}, True),
        ("writes", "edit_file", {"path": "conf/a", "edits": []}, True),
        ("writes", "run_shell_command", {"command": "rm conf/a"}, True),
        ("deletes", "run_shell_command", {"command": "mv conf b"}, True),
        ("deletes", "run_shell_command", {"command": "date > conf/a"}, False),
    ],
)
async def test_one_path_selector_covers_every_tool(world, key, tool, arguments, matches):
    world.write(world.work / "conf/a", "")
    async with world.session(plugins=[denier({key: "conf/*"}, "tool_call_before")]) as session:
        assert (await session.check_tool(tool, arguments)).allowed is not matches


async def test_another_agents_search_reads_its_folder_and_what_its_glob_names(world):
    world.write(world.work / "a/.env", "")
    seen = []
    async with world.session(plugins=[recorder(seen)]) as session:
        await session.check_tool("Search", {}, turn={"searches": [{"path": str(world.work), "glob": "*.{env,x}"}]})
    assert {str(world.work), str(world.work / "a/.env")} < set(seen[0].reads)


async def test_a_call_starts_in_its_own_folder_with_its_sessions_environment(world):
    seen = []
    async with world.session(plugins=[recorder(seen)]):
        session = world.host.session(world.work, env={"NAME": "a"})
        await session.check_tool("run_shell_command", {"command": "cat $NAME"}, cwd=str(world.home))
    assert seen[0].reads == [str(world.home / "a")]


async def test_a_command_is_followed_once_for_all_hooks_and_stages(world, monkeypatch):
    texts, of_shell = [], kward_host.effects.of_shell
    monkeypatch.setattr(kward_host.effects, "of_shell", lambda text, *rest: texts.append(text) or of_shell(text, *rest))
    world.ruby(f'p.hook("{SHELL}", match: {{ runs: "ls" }}) {{ |e| e.effects.commands && nil }}')
    async with world.session(plugins=[recorder([]), recorder([], SHELL)]) as session:
        assert len((await session.check_tool("run_shell_command", {"command": "ls"})).trace) == 3
    assert texts == ["ls"]


async def test_ruby_reads_the_effects_of_the_payload_as_rewritten(world):
    world.ruby(f"""
        p.hook("{SHELL}", order: 1) {{ |e, ctx| ctx.modify({{ command: "#{{e[:command]}} | tee out" }}) }}
        p.hook("{SHELL}", order: 2) do |e, ctx|
          ctx.warn([e.effects.commands.map(&:to_s), e.effects.writes, e.effects.frozen?, e.payload.keys].inspect)
        end
    """)
    outcome = await world.emit(command="/bin/echo 'a'")
    assert outcome.warnings == [f'[["echo a", "tee out"], ["{world.work}/out"], true, [:command]]']


@pytest.mark.parametrize("asks", [True, False])
async def test_a_command_hook_gets_the_effects_only_if_it_asks(world, asks):
    world.guard(f"sh -c 'cat > {world.home}/event'", effects=asks)
    await world.emit(command="rm a")
    effects = {
        "commands": [{"program": "rm", "args": ["a"], "cwd": str(world.work)}],
        "reads": [],
        "writes": [],
        "deletes": [str(world.work / "a")],
        "unknown": [],
    }
    assert json.loads((world.home / "event").read_text()).get("effects") == (effects if asks else None)


async def test_an_event_without_effects_says_so(world):
    async with world.session(plugins=[recorder([], "turn_start")]) as session:
        assert "turn_start has no effects" in (await session.emit("turn_start", {})).trace[0].message


async def test_elsewhere_the_names_are_payload_fields(world):
    async with world.session(plugins=[denier({"runs": "3"}, "my_event")]) as session:
        assert [(await session.emit("my_event", {"runs": runs})).decision for runs in (3, 4)] == ["deny", "allow"]
    assert world.reported == ""


async def test_a_selector_at_a_known_event_without_effects_is_reported(world):
    async with world.session(plugins=[denier({"runs": "git"}, "shell_command_after")]):
        assert "matches on runs, but shell_command_after has no effects" in world.reported


async def test_a_broken_text_is_reported_and_fails_its_hook(world):
    async with world.session(plugins=[denier({"runs": "git push -f | --force"})]) as session:
        assert "cannot be used" in world.reported
        assert "Hook guard failed" in (await shell(session, "ls")).message


@pytest.mark.parametrize("path", ["{home}/private/key", "../home/private/key", "~/private/key", "link/key"])
async def test_a_path_pattern_may_start_at_the_home_folder(world, path):
    (world.work / "link").symlink_to(world.home / "private")
    async with world.session(plugins=[denier({"path": "~/private/*"}, "file_change_before")]) as session:
        assert not await session.emit("file_change_before", {"path": path.format(home=world.home)})
        assert await session.emit("file_change_before", {"path": "private/key"})


def test_a_stack_that_asks_for_no_effects_imports_none_of_it(world):
    world.python(f'p.hook("{SHELL}", match={{"command_regex": "ls"}})(lambda: None)')
    program = """if True:
        import sys, kward_host
        with kward_host.BlockingHost() as host:
            assert host.session().check_tool("run_shell_command", {"command": "ls"}).trace
        print([name for name in sys.modules if name.startswith(("tree_sitter", "kward_host.effects"))])
    """
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_explain_shows_the_effects_and_why_each_selector_did_or_did_not_fit(world):
    entries = [
        {"id": key, "command": "true", "match": {key: value}} for key, value in {"runs": "rm", "reads": "a"}.items()
    ]
    world.config(hooks={SHELL: entries})
    shown = " ".join(world.cli("emit", SHELL, "command=rm b $X", "--explain").stdout.split())
    assert f"Effects: runs rm b $X deletes {world.work}/b unknown the argument $X" in shown
    assert "runs 'rm' fits: it runs `rm b $X`" in shown
    assert "reads wants 'a', and the call reads nothing" in shown


def test_check_says_that_kward_lacks_the_selector(world):
    plugin = world.ruby(f'p.hook("{SHELL}", match: {{ runs: "rm" }}) {{ :deny }}')
    done = world.cli("check", plugin)
    assert "Kward has no selector runs" in done.stdout + done.stderr


async def test_an_unknown_tool_that_writes_may_make_a_new_file(world):
    world.python('p.hook("tool_call_before", match={"writes": ["**/.env", "*"]})(lambda: "deny")')
    calls = [
        ("fs__write_file", {"path": ".env"}, "deny"),
        ("fs__move_file", {"source": "a/b", "destination": "new/.env"}, "deny"),
        ("fs__read_file", {"path": ".env"}, "allow"),
        ("trips__create_trip", {"source": "Rome", "destination": "Paris"}, "allow"),
        ("docs__create_page", {"file": "https://example.org/.env"}, "allow"),
    ]
    async with world.session() as session:
        assert [(name, given, (await session.check_tool(name, given)).decision) for name, given, _ in calls] == calls
