"""Whatever a Python plugin or the machine does to a warm host, the next call is answered."""

import json
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from support.calling import call, command_event, denial, hosts, run
from support.world import CLI, PROJECT, SHELL, alive, pid_in, until

CLAUDE = "claude-code"
ON_BAD = f'@p.hook("{SHELL}", id="bad", match={{"command_regex": "bad"}})'
HOLDS_THE_LOCK = f"""
import re
{ON_BAD}
def hold(event, ctx):
    open("inside", "w").close()
    re.fullmatch("(a+)+", "a" * 60 + "!")
"""
FORKS_A_POOL = f"""
import multiprocessing, os, pathlib
from concurrent.futures import ProcessPoolExecutor
pool = ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork"))
@p.hook("{SHELL}")
def check(event, ctx):
    pathlib.Path("worker").write_text(str(pool.submit(os.getpid).result()))
"""


def logs(world):
    return "".join(path.read_text() for path in (world.kward / "host/run").glob("*.log"))


async def test_a_hook_that_holds_the_interpreter_lock_costs_only_its_own_call(warm):
    warm.config(kward_host={"hook_timeout_seconds": 1, "load_timeout_seconds": 3})
    plugin = warm.python(HOLDS_THE_LOCK)
    with ThreadPoolExecutor(1) as pool:
        frozen = pool.submit(run, "bad")
        await until((warm.work / "inside").exists)
        assert run("ls") == {}
        assert "ended before it answered" in denial(CLAUDE, frozen.result())
    assert f'File "{plugin}", line 6 in hold' in logs(warm)


@pytest.mark.parametrize(
    "hook",
    [
        "def spin(event, ctx):\n    while True: pass",
        "async def stick(event, ctx):\n    await __import__('asyncio').to_thread(__import__('time').sleep, 600)",
    ],
    ids=["spins", "sticks in an executor"],
)
async def test_a_host_with_a_hook_left_running_is_replaced(warm, hook):
    warm.config(kward_host={"hook_timeout_seconds": 0.3})
    warm.python(f"import os; open('pid', 'w').write(str(os.getpid()))\n{ON_BAD}\n{hook}")
    assert "timed out after 0.3s" in denial(CLAUDE, run("bad"))
    first = await pid_in(warm.work / "pid")
    assert run("ls") == {}
    await until(lambda: not alive(first))


def test_a_ruby_hooks_timeout_costs_no_host(warm):
    warm.config(kward_host={"hook_timeout_seconds": 0.3})
    warm.ruby(f'p.hook("{SHELL}") {{ sleep }}')
    assert "timed out" in denial(CLAUDE, run("ls"))
    assert len(list((warm.kward / "host/run").glob("*.sock"))) == 1


def test_extra_rounds_are_counted_across_hosts(warm):
    warm.python('p.hook("turn_end")(lambda event, ctx: ctx.deny("Again."))')
    answers = [
        call(CLAUDE, {"hook_event_name": "Stop", "session_id": "s", "stop_hook_active": n > 0}) for n in range(3)
    ]
    assert [answer["decision"] for answer in answers] == ["block"] * 3
    warm.cli("daemon", "stop")
    assert "decision" not in call(CLAUDE, {"hook_event_name": "Stop", "session_id": "s", "stop_hook_active": True})


def test_a_host_that_dies_denies_its_call_and_is_replaced(warm):
    warm.python(f"import os\n{ON_BAD}\ndef die(): os.kill(os.getpid(), 9)")
    assert "ended before it answered" in denial(CLAUDE, run("bad"))
    assert run("ls") == {}


async def test_a_host_that_was_given_up_runs_no_hook_for_that_call_when_it_wakes(warm):
    warm.python(f'p.hook("{SHELL}")(lambda event, ctx: print(event["command"], file=open("seen", "a"), flush=True))')
    assert run("first") == {}
    [host] = hosts(warm)
    os.kill(host["pid"], signal.SIGSTOP)
    try:
        assert "did not answer in 1s" in denial(CLAUDE, run("second", CLAUDE, "--timeout", "6"))
        assert run("third") == {}
    finally:
        os.kill(host["pid"], signal.SIGCONT)
    await until(lambda: not alive(host["pid"]))
    assert (warm.work / "seen").read_text().split() == ["first", "third"]


async def test_a_pools_worker_holds_neither_the_call_nor_the_lock_and_ends_with_the_host(warm):
    warm.python(FORKS_A_POOL)
    assert run("ls") == {}
    worker = await pid_in(warm.work / "worker")
    os.kill(worker, signal.SIGSTOP)  # So that it still has whatever it has inherited, once the host is gone.
    try:
        os.kill(hosts(warm)[0]["pid"], signal.SIGKILL)
        await until(lambda: not hosts(warm))
        assert run("ls") == {}
        assert len(hosts(warm)) == 1
    finally:
        with suppress(ProcessLookupError):
            os.kill(worker, signal.SIGCONT)
    await until(lambda: not alive(worker))


def test_ending_a_forked_child_does_not_end_the_host(warm):
    warm.python(f"""
        import multiprocessing, time
        @p.hook("{SHELL}")
        def check(event, ctx):
            context = multiprocessing.get_context("fork")
            started = context.Event()
            child = context.Process(target=lambda: started.set() or time.sleep(600))
            child.start(), started.wait(), child.terminate(), child.join()
            return ctx.deny(str(child.exitcode))
    """)
    assert denial(CLAUDE, run("ls")) == "-15"
    assert len(list((warm.kward / "host/run").glob("*.sock"))) == 1


def test_on_a_full_disk_the_host_answers_and_can_be_stopped(warm):
    done = subprocess.run(
        [*CLI, "hook", CLAUDE],
        input=json.dumps(command_event(CLAUDE, "ls")).encode(),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert done.stdout == b"{}\n"
    [host] = hosts(warm)
    assert warm.cli("daemon", "stop").stdout == "Stopped 1.\n"
    assert not alive(host["pid"])


def test_a_projects_pythonpath_replaces_no_module_of_ours_and_still_serves_plugins(warm):
    for name in ("email", "json", "select", "subprocess", "socket", "random", "anyio", "click"):
        warm.write(warm.work / f"{name}.py", "raise SystemExit('the project was imported')")
    warm.write(warm.work / "project_rules.py", "REASON = 'From the project.'")
    warm.python(f'import project_rules; p.hook("{SHELL}")(lambda event, ctx: ctx.deny(project_rules.REASON))')
    assert denial(CLAUDE, run("ls", cwd=warm.root, CLAUDE_PROJECT_DIR=str(warm.work), PYTHONPATH=str(warm.work))) == (
        "From the project."
    )


def test_a_hook_that_calls_hook_again_is_stopped_at_the_depth_limit(warm):
    event = json.dumps(command_event(CLAUDE, "ls"))
    warm.python(f"""
        import json, subprocess
        @p.hook("{SHELL}")
        def again(event, ctx):
            inner = subprocess.run({[*CLI, "hook", CLAUDE]!r}, input={event!r}, text=True, capture_output=True)
            return ctx.deny("in " + json.loads(inner.stdout)["hookSpecificOutput"]["permissionDecisionReason"])
    """)
    reason = denial(CLAUDE, run("ls", KWARD_HOST_DEPTH="2"))
    assert reason.startswith("in in kward-host could not check") and "within itself 4 times" in reason


def test_a_short_chaos_run_keeps_every_promise(world):
    words = [sys.executable, "chaos_hook.py", "--calls", "18", "--every", "6", "--seed", "4"]
    report = json.loads(subprocess.run(words, cwd=PROJECT / "benchmarks", stdout=subprocess.PIPE, check=True).stdout)
    assert min(report[name] for name in ("misbehaving", "forbidden", "saves", "harmless and allowed")) > 0
    assert [report[name] for name in ("forbidden and allowed", "unanswered", "unaudited")] == [0, 0, 0]


def test_a_caller_whose_time_runs_out_in_a_frozen_host_gives_it_up(warm):
    warm.python(HOLDS_THE_LOCK)
    assert run("ls") == {}
    [host] = hosts(warm)
    assert "did not answer in 1s" in denial(CLAUDE, run("bad", CLAUDE, "--timeout", "6"))
    os.kill(host["pid"], signal.SIGKILL)
    assert not list((warm.kward / "host/run").glob("*.sock"))
