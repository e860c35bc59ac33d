import pytest

KEYS = {
    "\x1b[A": "up", "\x1b[1;5D": "left", "\r": "return", "\n": "enter", " ": "space", "\t": "tab", "\x1b[Z": "shift_tab",
    "\x7f": "backspace", "\x1b[6~": "pagedown", "\x1bOP": "f1", "\x01": "ctrl_a", "\x1b": "escape", "é": "é",
}  # fmt: skip


@pytest.fixture
def write(either):
    def plugin(word="first"):
        either(
            rf"""
            p.interactive_command("demo", rows: 3, fps: 60) do |ui, ctx|
              last = "#{{ctx.args}} #{{ui.width}}x#{{ui.height}} {word}"
              ui.on_tick do |ui|
                key = ui.poll_key
                return :exit if key == "q"
                1 / 0 if key == "!"
                sleep if key == "z"
                ctx.say("said") if key == "s"
                last = "<#{{key}}>" if key && key.is_a?(Symbol) == (key.size > 1)
                ui.clear_frame
                last.each_char.with_index {{ |char, column| ui.put(0, column, char) }}
                ui.put(1, 0.9, "Red", [:red, :bold]); ui.put(1, 1, "\e", "0m\e[2J"); ui.put(1, 2, 8, "38;5;208")
                ui.put(-1, 0, "?"); ui.put(2, ui.width, "?")
                ui.render
                ui.put(2, 0, "?")
              end
            end
            """,
            rf"""
            import time
            @p.interactive_command("demo", rows=3, fps=60)
            def demo(ui, ctx):
                last = f"{{ctx.args}} {{ui.width}}x{{ui.height}} {word}"
                @ui.on_tick
                def tick():
                    nonlocal last
                    key = ui.poll_key()
                    if key == "q": return "exit"
                    if key == "!": 1 / 0
                    if key == "z": time.sleep(600)
                    if key == "s": ctx.say("said")
                    last = f"<{{key}}>" if key else last
                    ui.clear_frame()
                    for column, char in enumerate(last): ui.put(0, column, char)
                    ui.put(1, 0.9, "Red", ["red", "bold"]); ui.put(1, 1, "\x1b", "0m\x1b[2J"); ui.put(1, 2, 8, "38;5;208")
                    ui.put(-1, 0, "?"); ui.put(2, ui.width, "?")
                    ui.render()
                    ui.put(2, 0, "?")
            """,
        )

    plugin()
    return plugin


@pytest.fixture
def playing(write, terminal):
    screen = terminal()
    screen.ready()
    screen.type("/demo go")
    screen.see("> /demo go\n   go 114x3 first\n   R 8")
    return screen


def test_it_draws_whole_frames_reads_keys_and_ends_cleanly(playing):
    row = playing.screen.buffer[playing.lines.index("   R 8")]
    assert (row[3].fg, row[3].bold, row[5].fg) == ("red", True, "ff8700") and "?" not in playing.text
    for keys, name in KEYS.items():
        playing.press(keys)
        playing.see(f"<{name}>")
    playing.press("s")
    playing.see("> /demo go\nsaid\n   <s>\n   R 8")
    playing.press("q")
    playing.ready()
    assert playing.text.endswith("> /demo go\nsaid\n>")


def test_a_save_starts_it_again_and_an_error_names_its_line(playing, write):
    write("second")
    playing.see("go 114x3 second")
    playing.press("!")
    playing.see("Interactive command /demo error")
    playing.wait(lambda: any(" | " in line and "1 / 0" in line for line in playing.lines))
    playing.ready()


@pytest.mark.parametrize("ending", ["ctrl-c", "resize"])
def test_ctrl_c_and_a_resize_end_even_a_stuck_one(playing, ending):
    playing.press("z")
    playing.press("\x03") if ending == "ctrl-c" else playing.resize(30, 100)
    playing.ready()
    assert "R 8" not in playing.text
    playing.type("/demo")
    playing.see("114x3" if ending == "ctrl-c" else "94x3")
