import os
import signal
import subprocess

import pytest

from support.world import CLI, SHELL

RUBY = """
    p.hook("{event}") do |event, ctx|
      secret = event[:command].upcase * 2
      {stop}
      ctx.warn("went on with #{{secret}}")
    end
    p.command("look") do |args, ctx|
      secret = args.upcase * 2
      {stop}
      "went on with #{{secret}}"
    end
"""
PYTHON = """
    @p.hook("{event}")
    {keyword} hook(event, ctx):
        secret = event["command"].upper() * 2
        breakpoint()
        return ctx.warn(f"went on with {{secret}}")

    @p.command("look")
    {keyword} look(args, ctx):
        secret = args.upper() * 2
        breakpoint()
        return f"went on with {{secret}}"
"""
EMIT = ("emit", SHELL, "command=ls")
# The prompt, and what leaves it.
DEBUGGERS = {
    "binding.irb": ("irb(", "exit"),
    "binding.break": ("(rdbg)", "continue"),
    "def": ("(Pdb)", "continue"),
    "async def": ("(Pdb)", "continue"),
}


@pytest.fixture
def terminal(terminal):
    """One that tells where its cursor is, which Ruby's line editor waits for."""

    def start(*words, **size):
        started = terminal(*words, **size)
        started.screen.write_process_input = started.press
        return started

    return start


def write_plugin(world, debugger):
    if debugger.startswith("binding"):
        return world.ruby(RUBY.format(event=SHELL, stop=debugger), id="a")
    return world.python(PYTHON.format(event=SHELL, keyword=debugger), id="a")


def answer_prompt(screen, debugger, line):
    screen.wait(lambda: screen.cursor_line.startswith(DEBUGGERS[debugger][0]) and screen.cursor_line[-1] in ">)")
    row = screen.cursor_line, screen.screen.cursor.y, screen.text
    screen.type(line)
    screen.wait(lambda: (screen.cursor_line, screen.screen.cursor.y, screen.text) != row)


def read_local_and_go_on(screen, debugger, value):
    answer_prompt(screen, debugger, 'secret + "?"')
    screen.see(f"{value}?")
    answer_prompt(screen, debugger, DEBUGGERS[debugger][1])
    screen.see(f"went on with {value}")


@pytest.mark.parametrize(
    ("debugger", "words"),
    [
        ("binding.irb", EMIT),
        ("binding.break", ("run", "look", "ls")),
        ("def", ("run", "look", "ls")),
        ("async def", EMIT),
    ],
)
def test_a_debugger_stops_in_the_terminal_and_the_work_goes_on(world, terminal, debugger, words):
    write_plugin(world, debugger)
    screen = terminal("--debug", *words)
    read_local_and_go_on(screen, debugger, "LSLS")
    assert screen.end() == 0


@pytest.mark.parametrize("debugger", DEBUGGERS)
def test_the_console_steps_aside_for_each_stop_and_comes_back(world, terminal, debugger):
    write_plugin(world, debugger)
    console = terminal("--debug", rows=100)
    for line, value in ((f"/emit {SHELL} command=ls", "LSLS"), ("/look cd", "CDCD")):
        console.ready()
        console.type(line)
        read_local_and_go_on(console, debugger, value)
    console.ready()
    console.press("\x04")
    assert console.end() == 0


@pytest.mark.parametrize(("debugger", "host"), [("binding.break", "(p).host"), ("def", "!p.host")])
def test_an_expression_at_the_prompt_can_call_the_host(world, terminal, debugger, host):
    write_plugin(world, debugger)
    screen = terminal("--debug", *EMIT)
    answer_prompt(screen, debugger, f'{host}.storage.put("n", 6) * 111')
    screen.see("666")


@pytest.mark.parametrize("debugger", ["binding.break", "def"])
def test_a_step_past_the_handlers_end_lets_the_event_go_on(world, terminal, debugger):
    write_plugin(world, debugger)
    screen = terminal("--debug", *EMIT, rows=200)
    prompt = DEBUGGERS[debugger][0]
    for _ in range(5):
        screen.wait(lambda: screen.cursor_line == prompt or "allowed (warn)" in screen.text)
        if "allowed (warn)" not in screen.text:
            answer_prompt(screen, debugger, "next")
    assert screen.end() == 0


@pytest.mark.parametrize(
    ("name", "test"),
    [
        (
            "a_test.rb",
            'class T < Minitest::Test; def test_it = puts(load_plugin("{}").run_command("look", "ls").message); end',
        ),
        ("test_a.py", 'def test_it(load_plugin): print(load_plugin("{}").run_command("look", "ls").message)'),
    ],
    ids=["minitest", "pytest"],
)
def test_a_ruby_plugin_stops_under_a_test_of_either_language(world, terminal, name, test):
    world.write(world.work / name, test.format(write_plugin(world, "binding.break")))
    screen = terminal("test", "--debug", rows=100)
    read_local_and_go_on(screen, "binding.break", "LSLS")
    assert screen.end() == 0


@pytest.mark.parametrize(("debugger", "keys"), [("binding.break", "\x04"), ("def", "quit\r")])
def test_quitting_a_debugger_lets_the_hook_decide(world, terminal, debugger, keys):
    write_plugin(world, debugger)
    screen = terminal("--debug", *EMIT)
    screen.ready(DEBUGGERS[debugger][0])
    screen.press(keys)
    screen.see("went on with LSLS")
    assert screen.end() == 0


def test_ctrl_c_at_irbs_prompt_drops_the_line_and_not_the_shim(world, terminal):
    write_plugin(world, "binding.irb")
    screen = terminal("--debug", *EMIT)
    screen.wait(lambda: screen.cursor_line.startswith("irb("))
    screen.press("\x03")
    screen.wait(lambda: screen.text.count("irb(") == 2)
    read_local_and_go_on(screen, "binding.irb", "LSLS")


def test_the_console_gets_the_terminal_back_from_a_shim_that_dies_in_a_debugger(world, terminal):
    write_plugin(world, "binding.irb")
    console = terminal("--debug")
    console.ready()
    console.type(f"/emit {SHELL} command=ls")
    console.wait(lambda: console.cursor_line.startswith("irb("))
    shim = os.tcgetpgrp(console.child.child_fd)
    assert shim != console.child.pid
    os.kill(shim, signal.SIGKILL)
    console.see("not allowed")
    console.ready()
    console.type("/help")
    console.see("/look")


@pytest.mark.parametrize(
    ("debugger", "flags", "reason"),
    [
        *((debugger, [], "with --debug") for debugger in ("binding.irb", "binding.break", "def")),
        ("binding.break", ["--debug"], "has no terminal"),
    ],
)
def test_a_debugger_that_cannot_stop_says_why_in_one_line(world, debugger, flags, reason):
    path = write_plugin(world, debugger)
    if debugger == "binding.break":
        path.write_text(path.read_text() + 'require "debug"\n')
    argv = [*CLI, *flags, *EMIT]
    done = subprocess.run(argv, input="", capture_output=True, text=True, start_new_session=True)
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("notice: Debugging")]
    assert line.startswith(f"notice: {path}:{4 if path.suffix == '.rb' else 5}: ") and reason in line
    assert "went on with LSLS" in done.stdout
