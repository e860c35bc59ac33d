"""Settings files and plugins: what is read, the ids, and the files that Claude Code runs itself."""

import json

import pytest

from kward_host import HostError
from kward_host.generations.sources import ATTENDED
from support.calling import CLIENTS, command_event, denial
from support.claude_files import NO, command, events, name_sources, settings
from support.hook_files import check, cli, run_shell
from support.world import ran, until

USER_SETTINGS = "home/.claude/settings.json"
PASS = command("true")


def claude_plugin(world, manifest=None, **files):
    """`main` is hooks/hooks.json."""
    if manifest is not None:
        world.write("p/.claude-plugin/plugin.json", json.dumps({"name": "p", "hooks": manifest}))
    for name, content in files.items():
        world.write(f"p/hooks/{'hooks' if name == 'main' else name}.json", json.dumps(content))
    name_sources(world, world.root / "p")


async def denials(answer, **fields):
    return [denial(client, await answer(client, command_event(client, "ls", **fields))) for client in CLIENTS]


async def test_a_plugins_hooks_get_its_folders(world):
    script = 'test -d "$CLAUDE_PLUGIN_DATA" && echo "$CLAUDE_PLUGIN_ROOT" "$1" >&2; exit 2'
    claude_plugin(world, main={"hooks": events(command("sh", args=["-c", script, "sh", "${CLAUDE_PLUGIN_ROOT}"]))})
    assert (await check(world)).message == f"{world.root}/p {world.root}/p"


@pytest.mark.parametrize("manifest", ["./hooks/more.json", ["./hooks/more.json"], events(NO), [events(NO)]])
async def test_a_manifests_hooks_run_with_no_main_file(world, manifest):
    claude_plugin(world, manifest, more={"hooks": events(NO)})
    assert (await check(world)).message == "No." and not world.reported


async def test_a_manifest_adds_to_the_main_file_and_each_file_runs_once(world):
    file = {"hooks": events(PASS)}
    claude_plugin(
        world, ["./hooks/hooks.json", "./hooks/more.json", events(PASS), "hooks/more.json"], main=file, more=file
    )
    assert ran(await check(world)) == ["claude:p:001", "claude:p:hooks/more.json:001", "claude:p:manifest-3:001"]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("./gone.json", "no file"),
        ("../out.json", "inside the plugin"),
        ({"hooks": events(NO)}, "or events"),
        (5, "or events"),
    ],
)
async def test_a_manifest_that_cannot_be_followed_stops_the_host(world, manifest, words):
    claude_plugin(world, manifest, main={"hooks": {}})
    with pytest.raises(HostError, match=rf"plugin\.json:1: .*{words}"):
        await check(world)


async def test_a_watching_host_follows_a_manifest_and_its_files(world):
    claude_plugin(world, main={"hooks": {}})
    async with world.session(watch=True) as session:
        world.write("p/hooks/more.json", json.dumps({"hooks": events(PASS)}))
        world.write("p/.claude-plugin/plugin.json", json.dumps({"hooks": "./hooks/more.json"}))
        await until(lambda: len(session.hooks) == 1)
        world.write("p/hooks/more.json", json.dumps({"hooks": events(PASS, NO)}))
        await until(lambda: len(session.hooks) == 2)


async def test_disable_all_hooks_empties_a_settings_file(world):
    settings(world, NO, more={"disableAllHooks": True})
    assert await check(world)


async def test_disable_all_hooks_does_not_empty_a_plugin(world):
    claude_plugin(world, main={"hooks": events(NO), "disableAllHooks": True})
    assert not await check(world) and "the key disableAllHooks is not read" in world.reported


async def test_events_without_their_wrapper_are_reported(world):
    name_sources(world, world.write("hooks.json", json.dumps(events(NO))))
    assert not await check(world) and "PreToolUse is not read here" in world.reported


@pytest.mark.parametrize("text", [json.dumps(events(NO)), json.dumps({"hooks": events(NO | {"args": 1})})])
async def test_a_reload_that_would_lose_a_hook_is_refused(world, text):
    file = settings(world, NO)
    async with world.session() as session:
        file.write_text(text)
        with pytest.raises(HostError, match="PreToolUse"):
            await world.host.reload()
        assert not await run_shell(session)


@pytest.mark.parametrize(
    "entry",
    [command("/bin/kward-host hook claude-code || exit 2"), command("kward-host", args=["hook", "claude-code"])],
)
async def test_our_own_entry_is_not_run(world, entry):
    settings(world, entry)
    assert not (await check(world)).trace


def two_of_one_name(world, **kward_host):
    files = [world.write(f"{name}/settings.json", json.dumps({"hooks": events(PASS)})) for name in "ab"]
    name_sources(world, *files, **kward_host)


async def test_files_of_one_name_have_ids_of_their_own(world):
    two_of_one_name(world)
    first, second = ran(await check(world))
    world.cli("hooks", "disable", first)
    assert first != second and ran(await check(world)) == [second]


async def test_a_projects_settings_need_trust(world):
    file = settings(world, NO, path=world.work / ".claude/settings.json")
    assert await check(world) and f"hooks trust '{file}'" in world.reported
    cli("hooks", "trust", file)
    assert not await check(world)


async def test_a_projects_settings_run_in_its_subfolders_and_no_other_project(world):
    cli(
        "hooks",
        "trust",
        settings(
            world, command("echo $PWD $CLAUDE_PROJECT_DIR >&2; exit 2"), path=world.work / ".claude/settings.json"
        ),
    )
    folders = [world.work / "sub", world.root / "my work too"]
    for folder in folders:
        folder.mkdir()
    async with world.session(mode=ATTENDED):
        messages = [(await run_shell(world.host.session(folder))).message for folder in folders]
    assert messages == [f"{world.work} {world.work}", None]


async def test_claudes_own_hooks_run_for_every_client_but_claude(world, answer):
    settings(world, NO, path=USER_SETTINGS)
    assert await denials(answer) == [None, "No.", "No."]


async def test_a_plugin_that_claude_has_enabled_is_its_own(world, answer):
    claude_plugin(world, events(NO))
    world.write(USER_SETTINGS, json.dumps({"enabledPlugins": {"p@market": True}}))
    assert await denials(answer) == [None, "No.", "No."]


async def test_settings_that_this_claude_does_not_read_run_for_it(world, answer):
    settings(world, NO, path=USER_SETTINGS)
    transcript = world.write("other config/projects/work/s.jsonl", "")
    assert await denials(answer, transcript_path=str(transcript)) == ["No."] * 3


async def test_the_settings_of_the_project_above_run_for_a_claude_in_a_subfolder(world, answer):
    cli("hooks", "trust", settings(world, NO, path=".claude/settings.json", strict=True))
    assert await denials(answer) == ["No."] * 3


@pytest.mark.parametrize("text", ["{", json.dumps(events(NO)), json.dumps({"hooks": events({"type": "future"})})])
async def test_a_fault_in_claudes_own_file_denies_for_others_and_never_locks_it_out(world, answer, text):
    name_sources(world, world.write(USER_SETTINGS, text))
    claude, *others = await denials(answer)
    assert claude is None and all("settings.json:1" in reason for reason in others)


async def test_local_settings_that_claude_has_changed_never_lock_it_out(world, answer):
    file = settings(world, NO, path=world.work / ".claude/settings.local.json", strict=True)
    cli("hooks", "trust", file)
    file.write_text(file.read_text() + "\n")
    claude, *others = await denials(answer)
    assert claude is None and all("has changed since it was trusted" in reason for reason in others)


async def test_a_prompt_hook_with_no_model_locks_nobody_out(world, answer):
    settings(world, {"type": "prompt", "prompt": "Done?"}, path=USER_SETTINGS, event="Stop", strict=True)
    assert await denials(answer) == [None] * 3


@pytest.mark.parametrize("text", ["{", json.dumps({"hooks": events({"type": "future"})})])
async def test_breaking_claudes_own_file_under_a_running_host_keeps_the_guard_and_lets_claude_in(world, answer, text):
    file = settings(world, NO, path=USER_SETTINGS)
    await denials(answer)
    file.write_text(text)
    claude, *others = await denials(answer)
    assert claude is None and all(others)


def test_trust_says_when_nothing_reads_the_file(world):
    file = world.write(world.work / ".claude/settings.json", '{"hooks": {}}')
    assert "do not run until the config names it" in world.cli("hooks", "trust", file).stderr
    world.config(kward_host={"claude_code": [str(file)]})
    assert world.cli("hooks", "trust", file).stderr == ""
