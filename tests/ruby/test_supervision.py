import asyncio
import os
import re
import signal
import subprocess
import sys

import pytest

from kward_host import HostError
from kward_host.base.limits import RUBY_CALLS
from support.world import CLI, SHELL, alive, children, pid_in, ran, shell, until

QUICK = {"hook_timeout_seconds": 1, "load_timeout_seconds": 2}
# The shim's clock stands still, an hour ahead, until a hook moves it. So the host's own timer never ends a hook.
STILL_CLOCK = """
    $now = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 3600
    Process.singleton_class.prepend(Module.new { def clock_gettime(*) = $now })
"""
SURVIVED = {
    "raise": "broke (RuntimeError at ",
    "exit": "it called exit(0)",
    "abort": "gave up",
    "interrupt": "Interrupt",
    "throw": "uncaught throw",
    "recurse": "stack level too deep",
    "eval": "SyntaxError",
    "end-thread": "its thread was ended",
    "bad-message": "cannot be shown",
    "basic-object": "inspect",
    "sleep": "timed out after 1s",
    "spin": "timed out after 1s",
    "swallow": "timed out after 1s",
}
FATAL = {
    "exit!": "died (exit 7): last words",
    "kill": "killed by signal 9",
    "stop": "timed out after 1s",
    "mask": "timed out after 1s",
    "exec": "closed its channel",
    "fork-and-die": "exit 7",
    "garble": "was replaced",
}


@pytest.mark.parametrize("way", [*SURVIVED, *FATAL])
async def test_a_guard_that_goes_wrong_denies_and_then_serves_again(world, way):
    world.config(kward_host=QUICK)
    world.misbehaving("hook.rb")
    async with world.session() as session:
        outcome = await shell(session, way)
        assert not outcome.allowed and outcome.message.startswith("Hook bad failed: ")
        assert (SURVIVED | FATAL)[way] in outcome.message
        assert (await shell(session)).message == ("call 2" if way in SURVIVED else "call 1")
    assert not children()


@pytest.mark.parametrize("fault", ["exit!", "sleep", "(Process.kill(:STOP, $$); sleep)"])
async def test_the_running_hook_is_charged_and_no_hook_runs_twice(world, fault):
    world.config(kward_host=QUICK)
    world.ruby(f"""
        %w[a b c d].each do |id|
          p.hook("x", id:) {{ File.write("log", id, mode: "a"); {fault} if id == "c"; nil }}
        end
    """)
    outcome = await world.emit("x")
    assert [(run.id, run.failed) for run in outcome.trace] == [("a", False), ("b", False), ("c", True), ("d", False)]
    assert (world.work / "log").read_text() == "abcd"


async def test_a_hook_that_overruns_and_returns_is_the_last_of_its_batch(world):
    world.ruby(f"""
        {STILL_CLOCK}
        p.hook("x", id: "a", timeout_seconds: 1) {{ $now += 2; nil }}
        p.hook("x", id: "b", timeout_seconds: 1) {{ File.write("log", "b", mode: "a"); nil }}
    """)
    assert [run.failed for run in (await world.emit("x")).trace] == [True, False]
    assert (world.work / "log").read_text() == "b"


async def test_each_hook_of_a_batch_has_the_whole_deadline(world):
    world.python('import asyncio\n@p.hook("late", timeout_seconds=1)\nasync def late():\n    await asyncio.Future()')
    world.ruby(f"""
        {STILL_CLOCK}
        4.times {{ p.hook("x", timeout_seconds: 1) {{ $now += 0.75; File.write("began", ""); sleep 0.01 until File.exist?("go") }} }}
    """)
    async with world.session() as session:
        batch = asyncio.ensure_future(session.emit("x"))
        await until((world.work / "began").exists)
        assert (await session.emit("late")).trace[0].failed  # So a whole deadline has passed since the batch was sent.
        (world.work / "go").touch()
        assert [run.failed for run in (await batch).trace] == [False] * 4


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
async def test_a_shim_that_was_lost_while_idle_costs_no_hook(world, blow):
    world.config(kward_host=QUICK)
    world.ruby(f'started = 0; p.on_start {{ started += 1 }}; p.hook("{SHELL}") {{ |_, c| c.warn(started) }}', id="a")
    async with world.session() as session:
        for _ in range(2):
            shim = children().pop()
            os.kill(shim, blow)
            if blow == signal.SIGSTOP:  # On a busy machine, one of its threads could still begin the hook.
                os.waitpid(shim, os.WUNTRACED)
            assert (await shell(session)).message == "1"


async def test_a_guard_that_always_crashes_always_denies_and_restarts_back_off(world):
    world.ruby(f"""
        File.write("starts", "#{{Process.clock_gettime(Process::CLOCK_MONOTONIC)}}\\n", mode: "a")
        p.hook("{SHELL}") {{ exit! }}
    """)
    async with world.session() as session:
        assert [(await shell(session)).decision for _ in range(8)] == ["deny"] * 8
    starts = [float(line) for line in (world.work / "starts").read_text().split()]
    assert len(starts) == 8 and starts[7] - starts[6] >= 0.8


@pytest.mark.parametrize("edit", ["def (", "", 'Kward.plugin { |p| p.hook("turn_end") { nil } }'])
async def test_after_a_crash_changed_files_fail_closed_until_a_reload(world, edit):
    source = world.misbehaving("hook.rb").read_bytes()
    async with world.session() as session:
        world.plugin("hook.rb", edit)
        await shell(session, "exit!")
        assert "until a reload" in (await shell(session)).message
        world.plugin("hook.rb", source)
        assert not await shell(session)
        await world.host.reload()
        assert (await shell(session)).message == "call 1"


async def test_a_start_that_kills_the_shim_fails_closed(world):
    world.ruby(f'p.on_start {{ exit!(9) }}; p.hook("{SHELL}") {{ nil }}', id="a")
    assert "exit 9" in (await world.emit()).message


async def test_a_crash_fails_a_pending_command_at_once(world):
    world.misbehaving("hook.rb")
    world.ruby('p.command("wait") { File.write("began", ""); sleep }')
    async with world.session() as session:
        waiting = asyncio.create_task(session.run_command("wait"))
        await until((world.work / "began").exists)
        await shell(session, "exit!")
        with pytest.raises(HostError, match=r"/wait failed: the Ruby shim died \(exit 7\)"):
            await waiting


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("\ndef (", r"b.rb:2: .*SyntaxError"),
        ('\nrequire "no_such/part"', r"b.rb:2: .*Ruby \d.*gem\S* install --user-install no_such`"),
        ('require "kward/workspace"', "Kward internal"),
        ("Kward::Agent.new", "Kward::Agent .*Kward internal"),
        ("exit 3", r"b.rb:1: .*exit\(3\)"),
        ("exit!(3)", "b.rb: .*exit 3"),
        ("sleep", "b.rb: .*timed out after 2s"),
        ("Thread.handle_interrupt(Object => :never) { loop {} }", "b.rb: .*timed out after 2s"),
        ("Kward.plugin { |p| p.hook('x') { nil }; p.hook('x', failure_policy: :dney) { nil } }", "Did you mean deny"),
        ("\n", "b.rb: the file is empty"),
        ("# a\rKward.plugin {}\r", "carriage return"),
        ("# a".encode("utf-16"), "UTF-16"),
    ],
)
async def test_a_file_that_fails_to_load_costs_only_itself(world, source, cause):
    world.config(kward_host=QUICK | {"strict": False})
    for name in "ac":
        world.ruby(f'p.hook("x", id: "{name}") {{ nil }}', f"{name}.rb")
    world.plugin("b.rb", source if isinstance(source, bytes) else source.encode())
    outcome = await world.emit("x")
    assert (ran(outcome), outcome.warnings) == (["a", "c"], [])
    [diagnostic] = world.diagnostics
    assert re.search(cause, str(diagnostic), re.DOTALL)


async def test_plugins_and_their_children_cannot_touch_the_channel(world, capfd):
    world.misbehaving("noisy.rb")
    async with world.session() as session:
        assert [(await shell(session)).message for _ in range(2)] == ['read ""'] * 2
    printed = capfd.readouterr()
    assert printed.out == "" and "loading" in printed.err and "output dropped" in printed.err


async def test_hooks_that_wait_hold_up_no_other(world):
    world.ruby(
        """
        gate = Queue.new
        p.hook("wait") { gate.pop }
        p.hook("open") { |_, ctx| sleep 0.01 until gate.num_waiting == 40; gate.close; ctx.warn(p.host.storage.put("k", 1)) }
    """,
        id="a",
    )
    async with world.session() as session:
        waiting = [asyncio.create_task(world.host.session().emit("wait")) for _ in range(40)]
        assert (await session.emit("open")).message == "1"
        assert [outcome.decision for outcome in await asyncio.gather(*waiting)] == ["allow"] * 40


async def test_more_calls_than_slots_and_threads_that_talk_at_once(world):
    world.ruby("""
        p.hook("x") { |event, ctx| ctx.warn(event[:n]) }
        p.command("talk") { |_, ctx| 8.times.map { |n| Thread.new { 50.times { ctx.say(n.to_s * 20_000) } } }.each(&:join); nil }
    """)
    async with world.session() as session:
        numbers = range(RUBY_CALLS + 200)
        *outcomes, _ = await asyncio.gather(
            *(session.emit("x", {"n": n}) for n in numbers), session.run_command("talk")
        )
        assert [outcome.message for outcome in outcomes] == [str(n) for n in numbers]
        assert sorted(session.frontend.said) == [str(n) * 20_000 for n in range(8) for _ in range(50)]


@pytest.mark.parametrize(
    ("blow", "command"), [(signal.SIGKILL, "spin"), (signal.SIGKILL, "stop"), (signal.SIGINT, "spin")]
)
async def test_the_shim_does_not_outlive_its_host(world, blow, command):
    world.misbehaving("immortal.rb")
    with subprocess.Popen([*CLI, "emit", SHELL, f"command={command}"], stderr=subprocess.PIPE, text=True) as host:
        shim, child = [await pid_in(world.work / name) for name in ("shim", "child")]
        assert os.getpgid(shim) == shim
        if command == "stop":
            await until(lambda: "T" in subprocess.getoutput(f"ps -o stat= -p {shim}"))
        host.send_signal(blow)
        assert "Traceback" not in host.stderr.read()
    await until(lambda: not alive(shim) and not alive(child))


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such names")
async def test_a_file_name_that_is_not_utf8_still_guards(world):
    world.ruby(f'p.hook("{SHELL}") {{ raise "no" }}', "caf\udce9.rb")
    assert not await world.emit() and world.audit[0]["hook_id"].startswith("caf")


async def test_a_clean_close_runs_at_exit(world):
    world.ruby('at_exit { File.write("left", "") }')
    await world.emit()
    assert (world.work / "left").exists()
