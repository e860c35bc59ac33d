from itertools import pairwise

import pytest

from support.world import SHELL, alive, pid_in, until

HELLO = """
p.command "hello", description: "Say hello", argument_hint: "[name]" do |args, ctx|
  ctx.say("%s, #{args}.")
end
"""


@pytest.fixture
def console(terminal):
    def start(*words, **size):
        screen = terminal(*words, **size)
        screen.ready()
        return screen

    return start


def test_a_plugin_is_edited_reloaded_broken_and_mended(world, console):
    path = world.ruby(HELLO % "Hello")
    screen = console()
    screen.type("/hello World")
    screen.see("> /hello World\nHello, World.")
    world.ruby(HELLO % "Hi")
    screen.see(f"Reloaded: changed {path}.")
    screen.type("/reload")
    screen.see("Reloaded: nothing changed.")
    world.ruby(HELLO % "Hey" + "no_such_method 1")
    screen.see("the last good plugins and hooks stay.\n   5 | no_such_method 1")
    screen.see("a.rb:5")
    screen.type("/hello again")
    screen.see("Hi, again.")
    screen.type("/exit")
    assert screen.end() == 0


def test_completion_hints_and_history(world, console):
    world.ruby(
        HELLO % "Hello" + 'p.command("go", schema: { properties: { zone: { enum: %w[east west] } } }) { |a| a["zone"] }'
    )
    screen = console()
    screen.press("/hel")
    screen.see("Say hello")
    screen.press("lo")
    screen.see("> /hello [name]")
    screen.press("\x03/go --z")
    screen.see("--zone")
    screen.press("\t w")
    screen.see("west")
    screen.type("\t")
    screen.see("> /go --zone west\nwest")
    screen.ready()
    screen.press("\x04")
    assert screen.end() == 0 and (world.kward / "host/history").stat().st_mode & 0o777 == 0o600
    screen = console()
    screen.press("\x1b[A")
    screen.see("> /go --zone west")


def test_what_plugins_print_appears_above_a_line_being_typed(world, console, either):
    either(
        r'p.on_start { |h| h.background { sleep 0.01 until File.exist?("go"); puts "put\e[2J"; h.logger.info("logged"); print "rest" } }',
        r"""
        import os, time
        def talk():
            while not os.path.exists("go"):
                time.sleep(0.01)
            print("put\x1b[2J"); p.host.logger.info("logged"); os.system("printf rest")
        p.on_start(lambda host: host.background(talk))
        """,
    )
    screen = console()
    screen.press("half typed")
    screen.see("> half typed")
    (world.work / "go").touch()
    screen.wait(lambda: {"put\\x1b[2J", "Kward plugin a: info: logged", "rest"} <= set(screen.lines))
    screen.wait(lambda: screen.text.endswith("\n> half typed") and screen.text.count("half typed") == 1)


def test_the_footer_fits_the_width_and_is_refreshed_at_most_once_a_second(world, console):
    world.ruby(
        """
        p.status("low", priority: :low) { "x" * 60 }
        p.status("broken") { raise "no status" }
        p.status("high") { File.write("times", "#{Process.clock_gettime(Process::CLOCK_MONOTONIC)}\\n", mode: "a"); "main" }
        """,
        id="a",
    )
    screen = console()
    screen.see(f">\n{'x' * 60} · main")
    screen.resize(40, 50)
    screen.wait(lambda: screen.text.endswith(">\nmain"))
    screen.type("/context")
    screen.wait(lambda: len((world.work / "times").read_text().split()) >= 3)
    times = [float(each) for each in (world.work / "times").read_text().split()]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 1
    assert screen.raw.count("status a/broken error") == 1


def test_all_six_ui_primitives(world, console):
    world.ruby("""
        p.command("go") do |_, ctx|
          ui = ctx.ui
          ui.progress("job", "Working", percent: 50)
          options = [{ label: "A", description: "first" }, { label: "B", description: "second" }]
          answers = [ui.select("Zone", %w[east west]), ui.select("Again", %w[x]), ui.confirm("Sure?"), ui.input("Tag"),
                     ui.question([{ question: "Which?", header: "Pick", options: }])[0][:answer]]
          ui.progress("job", "Worked", done: true)
          ui.notify(answers.inspect, :success)
        end
    """)
    screen = console()
    screen.type("/go")
    screen.see("██████████░░░░░░░░░░  50% Working\n> 1. east\n  2. west")
    screen.press("\x1b[B")
    screen.see("  1. east\n> 2. west")
    for keys, then in (("\r", "> 1. x"), ("\x04", "Sure? [y/N]"), ("y\r", "Tag:"), ("v2\r", "2. B - second")):
        screen.press(keys)
        screen.see(then)
    screen.type("2")
    screen.see(f'{"█" * 20} 100% Worked\nsuccess: ["west", nil, true, "v2", "B"]')
    assert "v2" not in (world.kward / "host/history").read_text()


def test_an_approval_shows_who_asks_and_what_will_run(world, console):
    world.ruby(f"""
        p.hook("{SHELL}", id: "asker", order: 1) {{ |_, ctx| sleep 0.01 until File.exist?("go"); ctx.ask("Go?\\r\\e[2Ksafe") }}
        p.hook("{SHELL}", order: 2) {{ |_, ctx| ctx.modify(command: "echo final-$((1 + 1)) # \\u009b2J") }}
    """)
    screen = console()
    screen.type("!echo first")
    screen.press("y")
    screen.see("... y")
    (world.work / "go").touch()
    screen.see("asker asks: Go?\\r\\x1b[2Ksafe\nAllow? [y/N]")
    assert '"command": "echo final-$((1 + 1)) # \\x9b2J"' in screen.text
    screen.type("")
    screen.see("Declined")
    screen.ready("> y")
    screen.type("\x03!echo second")
    screen.wait(lambda: screen.cursor_line == "Allow? [y/N]")
    screen.type("y")
    screen.see("final-2")
    assert "\x9b" not in screen.raw and "\x1b[2Ksafe" not in screen.raw


async def test_ctrl_c_cancels_the_running_command_and_nothing_else(world, console):
    world.ruby(
        """
        count = 0
        p.on_start { |host| host.background { |token| token.on_cancel { File.write("stopped", "") }; sleep } }
        p.command("wait") { |_, ctx| count += 1; ctx.say("waiting"); sleep 0.01 until ctx.cancelled?; File.write("told", "") }
        p.command("ask") { |_, ctx| count += 1; ctx.ui.input("Name") }
        p.command("count") { "counted #{count}" }
        p.hook("turn_end") { |_, ctx| ctx.say("in a hook"); sleep }
        """,
        id="a",
    )
    screen = console()
    jobs = {
        "/wait": "waiting",
        "/ask": "Name:",
        "/emit turn_end": "in a hook",
        "!echo $$ > pid; echo asleep; sleep 600": "\nasleep",
    }
    for number, (line, shown) in enumerate(jobs.items(), 1):
        screen.type(line)
        screen.see(shown)
        screen.press("\x03")
        screen.wait(lambda number=number: screen.text.count("Cancelled.") == number)
    screen.type("/count")
    screen.see("counted 2")
    shell = await pid_in(world.work / "pid")
    await until(lambda: (world.work / "told").exists() and not alive(shell))
    assert not (world.work / "stopped").exists()


async def test_closing_the_terminal_stops_the_plugins(world, console):
    world.ruby('p.on_shutdown { File.write("pid", Process.pid) }', id="a")
    screen = console()
    screen.child.ptyproc.fileobj.close()
    shim = await pid_in(world.work / "pid")
    await until(lambda: not alive(shim) and not alive(screen.child.pid))


def test_a_line_that_is_typed_just_after_a_save_meets_the_saved_code(world, console):
    world.ruby(HELLO % "Hello")
    screen = console()
    world.ruby("sleep 0.3\n" + HELLO % "Hi")  # A load that is slower than the typing.
    screen.type("/hello World")
    screen.see("Hi, World.")
    assert "Hello, World." not in screen.text
