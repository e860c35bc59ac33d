import json

import pytest

from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.samples import with_sample
from kward_host.plugins.registry import BUILT_IN_COMMANDS
from support.world import SHELL


@pytest.fixture(autouse=True)
def plugin(world):
    world.ruby(
        f"""
        p.command("hello") {{ |args| "Hello, #{{args}}." }}
        p.command("typed", schema: {{ properties: {{ n: {{ type: "integer" }} }} }}) {{ |args| 1 / args["n"] }}
        p.interactive_command("game", rows: 1) {{}}
        p.tool("echo", description: "d", schema: {{ properties: {{ text: {{ type: "string" }} }} }}) {{ |args| args["text"] }}
        p.action("ping", description: "d") {{ "pong" }}
        p.prompt_context {{ "Be brief." }}
        p.hook("{SHELL}", id: "guard") {{ |e, ctx| e[:command].include?("rm") ? ctx.deny("no") : ctx.modify(timeout_seconds: 1) }}
        p.hook("shell_command_after") {{ |e| File.write("after", e[:content]); nil }}
        """,
        id="a",
    )


def test_lines_from_a_pipe_give_plain_text(world):
    lines = [
        "\ufeff/hello é",
        "",
        "/tool echo text=1",
        "/action a/ping",
        "/context",
        "!printf out; echo err >&2",
        "/exit",
        "/hello no",
    ]
    done = world.cli(input="\r\n".join(lines))
    assert (done.returncode, done.stdout, done.stderr) == (0, "Hello, é.\n1\npong\nBe brief.\nout\n", "err\n")
    assert (world.work / "after").read_text() == "Exit status: 0\n\nSTDOUT:\nout\n\nSTDERR:\nerr\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/helo", "Did you mean /hello?"),
        ("hello", "No model is set"),
        ("/typed --n x", "must be integer"),
        ("/typed --n 0", '3 | p.command("typed"'),
        ("/game", "needs a terminal"),
        ("/emit turn_edn", "Did you mean turn_end?"),
        ("/emit 'open", "Close the quote"),
        ("/hooks lsit", "No such command"),
        ("/plugins --plugins x", "cannot change in the console"),
        ("/tab open none", "Unknown plugin tab type"),
        ("/tab close", "cannot be closed"),
        ("!rm after", "Declined: no"),
        ("!exit 3", "exit 3"),
        ("!sleep 600", "timed out after 1s"),
    ],
)
def test_a_failed_line_is_explained_and_fails_the_run_but_not_the_next_line(world, line, cause):
    done = world.cli(input=f"{line}\n/hello next\n")
    assert (done.returncode, done.stdout) == (1, "Hello, next.\n") and cause in done.stderr


def test_the_command_lines_own_commands_see_the_running_host(world):
    world.write(
        world.work / ".kward/hooks.json", json.dumps({"hooks": {"turn_end": {"id": "mine", "command": "true"}}})
    )
    lines = [
        "/hooks trust",
        "/emit turn_end",
        f"/emit {SHELL} command='rm x'",
        "/hooks",
        "/hooks logs",
        "/hooks doctor",
    ]
    done = world.cli(
        input="\n".join([*lines, "/hooks events", "/plugins", "/typed --help", "/hooks untrust", "/emit turn_end"])
    )
    assert done.returncode == 0 and "\x1b" not in done.stdout
    shown = ["Trusted", '"input": "Why', "mine", "not allowed (deny): no", "guard", "console  deny", "Problems: 0"]
    rest = done.stdout
    for text in [*shown, "git_commit_after", "a.rb  ok", "Usage: /typed", "is not trusted", "No hook ran."]:
        rest = rest[rest.index(text) :]


def test_help_lists_every_name_that_is_reserved(world):
    listed = {line.split()[0][1:] for line in world.cli(input="/help").stdout.splitlines() if line[0] == "/"}
    assert listed | {"quit"} > {*BUILT_IN_COMMANDS, "hello", "typed", "game"}


def test_a_plugin_takes_a_name_that_kward_leaves_free_and_ours_stays_reachable(world):
    names = ("action", "context", "emit", "help", "plugins", "tool")
    world.ruby("\n".join(f'p.command("{name}") {{ "their {name}" }}' for name in names), "taken.rb")
    done = world.cli(input="".join(f"/{name}\n" for name in names) + "/host:help\n/host:context\n")
    assert done.stdout.splitlines()[:6] == [f"their {name}" for name in names]
    assert "/host:tool [NAME]" in done.stdout and done.stdout.endswith("Be brief.\n")


def test_every_event_has_a_sample_and_a_given_path_is_followed():
    for event in KWARD_EVENTS:
        missing = set(event.fields) - set(with_sample(event, {}, "/w"))
        assert missing <= {"edits", "server_name", "remote_name"}, event.name
        if "files" in event.fields:
            assert with_sample(event, {"path": "a"}, "/w")["files"] == [{"path": "a", "operation": "write"}]
