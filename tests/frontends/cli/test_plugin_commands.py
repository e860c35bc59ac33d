import json

import pytest

from support.world import SHELL

DIALOGUE = r"""
p.command("go") do |_, ctx|
  ui = ctx.ui
  options = [{ label: "A", description: "a" }, { label: "B", description: "b" }]
  ui.progress("id", "Working", percent: 5)
  [ui.select("Pick\e[2J", %w[x y]), ui.confirm("Sure?"), ui.input("Tag", default: "v1"),
   ui.question([{ question: "Which?", header: "H", options: }])[0][:answer]].inspect
ensure
  File.write("ended", "")
end
"""


def test_plugins_says_what_each_file_registered_or_why_not(world):
    world.ruby('p.hook("x", id: "h") {}; p.command("c") {}; p.on_start {}', id="a")
    world.python("1 / 0", "b.py")
    done = world.cli("plugins", "--json")
    good, bad = json.loads(done.stdout)
    assert good["registered"] == {"hook": ["h"], "command": ["c"], "on_start": [None]}
    assert "b.py:2" in bad["error"] and done.returncode == 1
    assert "division by zero" in world.cli("plugins").stdout


def test_run_passes_words_on_unharmed(world):
    world.ruby("""
        p.command("raw") { |text, ctx| ctx.say("said"); text }
        schema = { properties: { words: { type: "array", description: "Some words." }, json: { type: "boolean" } } }
        p.command("typed", schema:, positionals: ["words"]) { |args, ctx| ctx.result(data: args) }
    """)
    assert world.cli("run", "/raw", "it's", "--x").stdout == "said\nit's --x\n"
    done = world.cli("run", "--json", "typed", "it's a", "--json", "--", "--help")
    assert json.loads(done.stdout) == {"message": None, "data": {"json": True, "words": ["it's a", "--help"]}}
    assert "Some words. [may be given without its flag; may be repeated]" in world.cli("run", "typed", "--help").stdout
    refused = world.cli("run", "typed", "--wrds")
    assert refused.returncode == 1 and "Did you mean --words?" in refused.stderr


def test_action_and_tool_take_pairs_or_json(world):
    world.ruby(
        """
        schema = { properties: { text: { type: "string" }, n: { type: "integer" } } }
        p.action("a", description: "d", schema:) { |args, ctx| ctx.result(data: args) }
        p.tool("t", description: "d", schema:) { |args| args["text"] * args["n"] }
        p.hook("tool_call_before") { |event| :deny if event[:arguments]["n"] > 5 }
        """,
        id="a",
    )
    assert json.loads(world.cli("action", "a/a", "text=1", "n=2").stdout) == {"text": "1", "n": 2}
    assert world.cli("tool", "t", '{"text": "ab"}', "n=2").stdout == "abab\n"
    declined = world.cli("tool", "t", "--args", "-", input='{"n": 9}')
    assert (declined.returncode, declined.stdout) == (2, "Declined: tool call denied: t\n")


def test_a_terminal_is_asked_and_a_wrong_answer_is_asked_again(world, terminal):
    world.ruby(DIALOGUE)
    screen = terminal("run", "go")
    screen.see("[  5%] Working\nPick\\x1b[2J")
    dialogue = [
        ("Choose 1-2", "9"),
        ("Choose 1-2", "2"),
        ("[y/N]", "sure"),
        ("[y/N]", "y"),
        ("[v1]", ""),
        ("own answer", "C"),
    ]
    for prompt, answer in dialogue:
        screen.wait(lambda prompt=prompt: prompt in screen.cursor_line and screen.cursor_line.endswith((":", "]")))
        screen.type(answer)
        line = screen.screen.cursor.y
        screen.wait(lambda line=line: screen.screen.cursor.y > line)
    screen.see('["y", true, "v1", "C"]')


def test_ctrl_c_cancels_a_prompt_and_lets_the_command_tidy_up(world, terminal):
    world.ruby(DIALOGUE)
    screen = terminal("run", "go")
    screen.see("Choose")
    screen.press("\x03")
    assert screen.end() == 130 and (world.work / "ended").exists()


@pytest.mark.parametrize(("answer", "status", "colour"), [("y", 0, "32m"), ("", 2, "31m")])
def test_an_approval_shows_who_asks_and_the_final_payload(world, terminal, answer, status, colour):
    world.ruby(f"""
        p.hook("{SHELL}", id: "asker", order: 1) {{ |_, ctx| ctx.ask("Go?\\r\\e[K") }}
        p.hook("{SHELL}", order: 2) {{ |_, ctx| ctx.modify(command: "final\\u202e") }}
    """)
    screen = terminal("emit", SHELL)
    screen.see("[y/N]")
    assert "final\\u202e" in screen.text and "asker asks: Go?\\r\\x1b[K" in screen.text
    screen.type(answer)
    assert screen.end() == status and f"\x1b[{colour}" in screen.raw
