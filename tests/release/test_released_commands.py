"""The commands and flags that the manual shows, on the command line and in the console."""

import click
import pytest

from kward_host.frontends.cli.main import main

COMMON = "--plugins --workspace --model --debug"
FLAGS = {
    "": COMMON,
    "ask": f"{COMMON} --resume",
    "emit": f"{COMMON} --payload --context --sample --explain --json",
    **dict.fromkeys(("run", "plugins", "check", "hooks list", "hooks doctor"), f"{COMMON} --json"),
    **dict.fromkeys(("action", "tool"), f"{COMMON} --args --json"),
    **dict.fromkeys(("mcp", "rpc", "transport list", "transport status", "transport run"), COMMON),
    "new": "--ruby --python --in",
    "test": "-k",
    "deps install": "--plugins",
    "hooks logs": "-n --since --until --decision --hook --id --json",
    "hooks disable": "--for",
    "replay": "--since --id --plugins --without --include --save-test --json",
    "install": "--dry-run --project --timeout",
    "hook": "--event --timeout",
    "serve": f"{COMMON} --bind --port --only --token-file --allow-host --allow-changes --log-format",
    **dict.fromkeys(("rules", "hooks events", "daemon status", "bundle list"), "--json"),
    **dict.fromkeys(("types", "deps list", "rules on", "rules off", "uninstall", "approve", "completion"), ""),
    **dict.fromkeys(("hooks trust", "hooks untrust", "hooks enable", "daemon stop"), ""),
    **{f"bundle {step}": "" for step in ("install", "review", "activate", "disable", "rollback", "remove")},
}
CONSOLE = (
    "new resume rename clone fork export compact git emit tool action hooks plugins context tab replay reload help exit"
)


@pytest.mark.parametrize(("words", "flags"), FLAGS.items())
def test_a_command_keeps_its_flags(world, words, flags):
    command = main
    for word in words.split():
        command = command.get_command(click.Context(command), word)
    options = [each for each in command.params if isinstance(each, click.Option)]
    assert set(flags.split()) - {name for option in options for name in (*option.opts, *option.secondary_opts)} == set()
    assert [option.name for option in options if option.required] == []


def test_the_console_lists_its_commands(world):
    listed = {line.split()[0] for line in world.cli(input="/help\n").stdout.splitlines() if line.strip()}
    assert {f"/{name}" for name in CONSOLE.split()} - listed == set()


def test_the_console_runs_its_commands(world):
    """From a pipe, the exit status is 1 if any line fails. `/compact` needs a model, and is only listed above."""
    world.python(
        'p.tab_type("chat", id="a.chat")(type("Chat", (), {"messages": [], "submit": print, "__init__": lambda self: None}))'
    )
    world.write(world.work / ".kward/hooks.json", '{"hooks": {}}')
    lines = [
        *("/rename First", "/clone", "/export out.md", "/new", "/context", "/reload"),
        *("/emit turn_start input=Hi --explain", "/plugins", "/tool", "/action"),
        *(f"/hooks {word}" for word in ("trust", "list", "events", "logs", "doctor", "untrust")),
        "!git init -q . && git config user.name Test && git config user.email test@example.com",
        *(
            "/git status",
            "/git stage out.md",
            "/git diff",
            "/git unstage out.md",
            "/git stage out.md",
            "/git commit One",
        ),
        *("/tab open chat", "/tab list", "/tab 1", "/tab close 2", "!echo the end", "/exit", "/never"),
    ]
    done = world.cli(input="\n".join(lines))
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("the end\n")


@pytest.mark.stored("sessions")
def test_the_console_forks_a_session(world):
    done = world.cli(input="/resume Notes\n/fork 1\n")
    assert done.returncode == 0, done.stderr
