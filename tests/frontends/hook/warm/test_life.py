import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kward_host
from support.calling import CLIENTS, GUARD, call, command_event, denial, hosts, run
from support.world import SHELL, alive, until

CLAUDE = "claude-code"


def test_racing_clients_start_one_private_host(warm):
    warm.ruby(f'{GUARD}\np.on_start {{ File.write("{warm.root}/starts", "x", mode: "a") }}', id="a")
    with ThreadPoolExecutor(9) as pool:
        assert set(pool.map(lambda client: denial(client, run("rm -rf x", client)), CLIENTS * 3)) == {"Not that."}
    assert (warm.root / "starts").read_text() == "x"
    [socket] = (warm.kward / "host/run").glob("*.sock")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)] == [0o600, 0o700]
    [host] = hosts(warm)
    assert warm.cli("daemon", "stop").stdout == "Stopped 1.\n"
    assert hosts(warm) == [] and host["workspace"] == str(warm.work)


def test_each_workspace_has_a_host_that_runs_in_it(warm):
    warm.ruby(f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(`cat name`) }}')
    folders = [warm.write(f"{name}/name", name).parent for name in "ab"]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda cwd: denial("codex", run("ls", "codex", cwd=cwd)), folders)) == ["a", "b"]
    assert denial(CLAUDE, run("ls", cwd=folders[0], CLAUDE_PROJECT_DIR=str(folders[1]))) == "b"
    assert {host["workspace"] for host in hosts(warm)} == set(map(str, folders))


def test_a_guard_counts_from_its_save_and_outlasts_a_bad_one(warm):
    assert run("rm -rf x") == {}
    warm.ruby(GUARD)
    assert denial(CLAUDE, run("rm -rf x")) == "Not that."
    warm.ruby("def")
    said = run("rm -rf x")
    assert denial(CLAUDE, said) == "Not that." and "The reload is refused" in said["systemMessage"]
    assert run("ls") == {}
    assert "The reload is refused" in call(CLAUDE, command_event(CLAUDE, "ls", session_id="new"))["systemMessage"]


def test_a_failed_load_denies_tools_alone_and_has_a_way_out(warm):
    broken = warm.ruby("def")
    for client in CLIENTS:
        answer = run("ls", client)
        assert "a.rb" in denial(client, answer) and "hooks disable" in json.dumps(answer)
    assert list(call(CLAUDE, {"hook_event_name": "Stop"})) == ["systemMessage"]
    assert warm.cli("hooks", "disable", broken, "--for", "15m").returncode == 0
    assert denial(CLAUDE, run("ls")) is None


def test_a_host_that_cannot_start_denies(warm):
    warm.write(warm.kward / "host", "a file")
    assert "cannot start" in denial("gemini", run("ls", "gemini"))


@pytest.mark.parametrize("changed", ["__init__.py", "rules/git.py"], ids=["an upgrade", "git pull"])
async def test_changed_code_of_ours_gets_a_new_host(warm, changed):
    package = shutil.copytree(Path(kward_host.__file__).parent, warm.root / "copy/kward_host")
    assert run("ls", PYTHONPATH=str(package.parent)) == {}
    [old] = hosts(warm)
    (package / changed).touch()
    await until(lambda: run("ls", PYTHONPATH=str(package.parent)) == {} and not alive(old["pid"]))
    assert len(hosts(warm)) == 1


async def test_a_host_whose_socket_was_removed_makes_way(warm):
    assert run("ls") == {}
    [old] = hosts(warm)
    shutil.rmtree(warm.kward / "host")
    assert run("ls") == {}
    [new] = hosts(warm)
    await until(lambda: not alive(old["pid"]))
    assert run("ls") == {} and hosts(warm) == [new]


def test_a_plugin_that_changes_folder_does_not_end_the_host(warm):
    warm.python('import os; os.chdir("/")')
    assert run("ls") == {}
    first = hosts(warm)
    assert run("ls") == {} and hosts(warm) == first


def test_a_tool_event_under_a_wrong_name_is_denied(warm):
    assert call("gemini", command_event(CLAUDE, "ls"))["decision"] == "block"
    renamed = command_event(CLAUDE, "ls", hook_event_name="Novel")
    assert "Novel is no event" in denial(CLAUDE, call(CLAUDE, renamed, "--event", "PreToolUse"))


async def test_an_idle_host_goes(warm):
    warm.config(kward_host={"idle_seconds": 0.2})
    assert run("ls") == {}
    await until(lambda: not hosts(warm))
    assert run("ls") == {}


def test_bad_input_gets_the_safe_answer_from_one_host(warm):
    for client in CLIENTS:
        whole = json.dumps(command_event(client, "ls")).encode()
        for bad in (whole[:-5], whole[:9], b"", b"[]", b"\xff\xfe", whole.replace(b"tool_input", b"x")):
            assert "could not check" in denial(client, call(client, bad)), bad


def test_a_cut_event_that_is_no_tool_call_gets_only_a_message(warm):
    assert list(call("codex", b'{"hook_event_name": "Stop", "stop_h')) == ["systemMessage"]
    assert list(call("codex", b"", "--event", "Stop")) == ["systemMessage"]


def test_an_unusual_event_that_is_whole_meets_the_guard(warm):
    warm.ruby(GUARD)
    with_a_bom = b"\xef\xbb\xbf" + json.dumps(command_event(CLAUDE, "rm -rf x")).encode()
    assert denial(CLAUDE, call(CLAUDE, with_a_bom)) == "Not that."
    assert denial(CLAUDE, run("x" * 10_000_000 + "; rm -rf x")) == "Not that."


async def test_an_event_that_we_do_not_know_goes_ahead(answer):
    assert [await answer(client, {"hook_event_name": "Novel"}) for client in CLIENTS] == [{}] * 3


def test_a_host_spends_no_memory_on_libraries_that_it_does_not_use(warm):
    warm.python(f'import sys; p.hook("{SHELL}")(lambda event, ctx: ctx.deny(" ".join(sys.modules)))')
    imported = set(denial(CLAUDE, run("ls")).split())
    assert "msgpack" in imported and not imported & {"click", "pydantic", "structlog", "httpx", "prompt_toolkit"}


def test_each_change_that_a_refused_reload_holds_back_is_reported(warm):
    broken = warm.ruby(GUARD)
    run("ls")
    broken.write_text("def (((")
    assert "do not apply either" not in run("ls")["systemMessage"]
    assert run("ls") == {}
    warm.cli("rules", "on", "git")
    assert f"do not apply either: {warm.kward}/config.json." in run("ls")["systemMessage"]
    added = warm.ruby(GUARD, "new.rb")
    assert f"config.json, {added}." in run("ls")["systemMessage"]
    assert run("ls") == {}
