"""The commands and flags of the command line, and the commands of the console."""

import json

import pytest

from release.help_pages import choices, read_help_pages
from release.stored_files import HERE, RELEASES

RELEASED = [
    pytest.param(command, page, id=f"{release} {command}".strip())
    for release in RELEASES
    for command, page in json.loads((HERE / release / "commands.json").read_text()).items()
]
CONSOLE = "new resume rename clone fork export compact git emit tool action hooks plugins context tab reload help exit"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("KWARD_CONFIG_PATH", raising=False)
        return read_help_pages()


@pytest.mark.parametrize(("command", "released"), RELEASED)
def test_a_command_keeps_its_flags(pages, command, released):
    flags = pages[command]["flags"]
    assert set(released["flags"]) - set(flags) == set()
    for name, old in released["flags"].items():
        assert bool(flags[name]["value"]) == bool(old["value"]), name
        assert not choices(flags[name]["value"]) or choices(old["value"]) <= choices(flags[name]["value"]), name
        assert old["default"] in (None, flags[name]["default"]), name
    assert [name for name in flags if flags[name]["required"]] == []


@pytest.mark.parametrize(("command", "released"), RELEASED)
def test_a_command_keeps_its_arguments(pages, command, released):
    old_words, words = released["arguments"], pages[command]["arguments"]
    assert len(words) >= len(old_words)
    for old, new in zip(old_words, words, strict=False):
        assert new.startswith("[") or not old.startswith("["), f"{new} is now required"
        assert new.endswith("...") or not old.endswith("..."), f"{new} no longer repeats"
        if choices(old):
            assert not choices(new) or choices(old) <= choices(new)
        else:
            assert new.strip("[].") == old.strip("[].")
    assert [word for word in words[len(old_words) :] if not word.startswith("[")] == []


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


def test_the_console_forks_a_session(world, restore):
    restore("sessions")
    done = world.cli(input="/resume Notes\n/fork 1\n")
    assert done.returncode == 0, done.stderr
