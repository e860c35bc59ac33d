import asyncio
import json
import os
import shlex
import signal

import pytest

from kward_host.base.limits import ASYNC_HOOKS_RUNNING, ASYNC_HOOKS_WAITING
from support.world import CLI, MISBEHAVING, SHELL, alive, children, pid_in, shell, until


def script(name):
    return shlex.quote(str(MISBEHAVING / name))


async def test_it_runs_in_the_workspace_with_no_shell(world, monkeypatch):
    world.write("home/my hook", '#!/bin/sh\ncat > seen; echo "$1|$2|$A|$B" > words')
    world.guard("'~/my hook' '$(touch x)' *", env={"A": 1})
    monkeypatch.chdir("/")
    async with world.session():
        assert await shell(world.host.session(world.work, env={"B": "b"}), "é; `touch y`")
    assert sorted(os.listdir(world.work)) == ["seen", "words"]
    assert (world.work / "words").read_text() == "$(touch x)|*|1|b\n"
    event = json.loads((world.work / "seen").read_text())
    assert " ".join(event) == "id name phase timestamp session turn workspace frontend agent payload"
    assert event["payload"] == {"command": "é; `touch y`"}


@pytest.mark.parametrize(("command", "decision"), [("true", "allow"), (script("talks-first"), "deny")])
async def test_it_need_not_read_a_large_event_first_or_at_all(world, command, decision):
    world.guard(command)
    [run] = (await world.emit(command="x" * 3_000_000)).trace
    assert (run.decision, run.failed) == (decision, False)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sh -c 'echo broken >&2; exit 2'", "Command hook failed: broken (exit 2"),
        (script("dies"), "killed by signal 9"),
        (script("greets"), "Command hook returned invalid JSON: Welcome back"),
        ("""echo '{"continue": false}'""", "has no decision"),
        ("echo true", "Invalid hook decision: true"),
        ("yes", "limit of 1 MiB"),
        ("no-such-program", "not on PATH"),
        ("$HOME/hook", "There is no shell"),
        ("./absent", "does not exist"),
        ("/", "is a folder"),
    ],
)
async def test_a_failure_names_its_cause(world, command, cause):
    world.guard(command, timeout_seconds=600)
    outcome = await world.emit()
    assert outcome.trace[0].failed and not outcome.allowed
    assert cause in outcome.message and "config.json:4" in outcome.message
    assert not children()


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        (b"#!/bin/sh\n", 0o644, "chmod +x"),
        (b"#!/bin/sh\r\ntrue\r\n", 0o755, "CRLF"),
        (b"#!/usr/bin/env sh\r\ntrue\r\n", 0o755, "CRLF"),
        (b"\xef\xbb\xbf#!/bin/sh\ntrue\n", 0o755, "byte order mark"),
        (b"#!/no/such/ruby\n", 0o755, "needs /no/such/ruby"),
    ],
)
async def test_an_untidy_script_is_named_at_run_time_and_by_doctor(world, content, mode, cause):
    world.write(world.work / "hook", content).chmod(mode)
    world.guard("./hook")
    assert cause in (await world.emit()).message
    doctor = world.cli("hooks", "doctor")
    assert (cause in doctor.stdout, doctor.returncode) == (True, 1)


async def test_a_script_with_no_first_line_runs_with_sh(world):
    world.write(world.work / "hook", b"printf '\\357\\273\\277\"%s\"\\r\\n' $1").chmod(0o755)
    world.guard("./hook warn")
    assert (await world.emit()).decision == "warn"


@pytest.mark.parametrize("name", ["hangs-with-child", "leaves-child"])
async def test_the_deadline_ends_the_whole_group(world, name):
    world.guard(script(name), timeout_seconds=1.5)
    assert "timed out after 1.5s" in (await world.emit()).message
    child = await pid_in(world.work / "child")
    await until(lambda: not alive(child))


async def test_a_decision_counts_though_a_grandchild_holds_the_pipe(world):
    world.guard(f"""{script("leaves-child")} '"warn"'""", timeout_seconds=600)
    assert (await world.emit()).decision == "warn"
    os.kill(await pid_in(world.work / "child"), signal.SIGKILL)


async def test_cancelling_ends_the_whole_group(world):
    world.guard(script("hangs-with-child"), timeout_seconds=600)
    task = asyncio.create_task(world.emit())
    child = await pid_in(world.work / "child")
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not alive(child))


async def test_an_exit_is_noticed_where_the_system_has_no_pidfd(world, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    world.guard("sh -c 'exit 3'")
    assert "exit 3" in (await world.emit()).message


def test_text_reaches_the_program_under_an_ascii_locale(world):
    world.guard("""sh -c 'printf "$0" "$A"' '{"decision": "warn", "message": "é%s"}'""", env={"A": "à"})
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert json.loads(world.cli("emit", SHELL, "--json", env=ascii_only).stdout)["message"] == "éà"


def test_a_hook_that_calls_the_host_again_is_stopped(world):
    world.write(world.work / "hook", f"#!/bin/sh\necho >> depth\nexec {shlex.join(CLI)} emit {SHELL} >&2")
    world.guard("./hook", timeout_seconds=60)
    done = world.cli("emit", SHELL)
    assert (done.returncode, (world.work / "depth").read_text()) == (2, "\n" * 4)
    assert "within itself" in done.stdout


async def test_an_async_hook_is_not_waited_for_until_the_host_closes(world):
    os.mkfifo(world.work / "go")
    world.config(hooks={"x": {"command": "sh -c 'cat go; cat > seen; exit 1'", "async": True}})
    async with world.session() as session:
        assert (await session.emit("x")).decision == "allow"
        await asyncio.to_thread((world.work / "go").write_text, "")
    assert json.loads((world.work / "seen").read_text())["name"] == "x"
    assert "async hook config:x:1 failed" in world.reported


async def test_async_hooks_are_bounded_and_end_with_the_host(world):
    world.config(hooks={"x": {"command": "sleep 600", "async": True, "timeout_seconds": 600}})
    async with world.session() as session:
        for _ in range(ASYNC_HOOKS_RUNNING + ASYNC_HOOKS_WAITING + 50):
            await session.emit("x")
        await until(children)
        assert len(children()) == ASYNC_HOOKS_RUNNING
    assert world.reported.count("being dropped") == 1
    assert not children()
