import json
import subprocess

import pytest

from kward_host import __version__
from support.world import CLI, SHELL


def test_the_exit_status_tells_allowed_from_not_allowed_from_an_error(world):
    world.ruby(f'p.hook("{SHELL}") {{ |event| event[:command] }}')
    statuses = [world.cli("emit", SHELL, f"command={word}").returncode for word in ("warn", "deny", "ask")]
    assert statuses == [0, 2, 2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["shell_comand_before"], f"Did you mean {SHELL}?"),
        ([SHELL, "rm"], "is not key=value"),
        ([SHELL, "a=1", "a.b=2"], "a is not an object"),
        ([SHELL, "--payload", "{"], "--payload:1: invalid JSON"),
        ([SHELL, "--payload", "-"], "--payload is empty"),
        ([SHELL, "--payload", '{"a": NaN}'], "not a JSON number"),
        ([SHELL, "--context", '{"agnt": {}}'], "Did you mean agent?"),
        ([SHELL, "--plugins", "absent"], "absent does not exist"),
        ([SHELL, "--workspace", "absent"], "absent does not exist"),
        ([SHELL, "--jsno"], "--json"),
        ([], "Missing argument"),
    ],
)
def test_bad_input_is_an_error_that_names_its_cause(world, words, cause):
    done = world.cli("emit", *words)
    assert (done.returncode, done.stdout) == (1, "") and cause in done.stderr


def test_json_is_one_object_whatever_plugins_print(world):
    world.python(f"""
        import os
        print("loading")
        p.hook("{SHELL}", id="a")(lambda _, ctx: [os.system("echo child"), ctx.say("said"), ctx.warn("w", context="c")][-1])
    """)
    words = ["command=true", "timeout_seconds=5", "a.b=[1]", "c=x=y", "--payload", "-", "--json"]
    done = world.cli("emit", SHELL, *words, input='\ufeff{"a": {"z": null}}\r\n')
    outcome = json.loads(done.stdout)
    assert " ".join(outcome) == "event_id decision allowed message payload warnings context metadata trace"
    assert outcome["payload"] == {"a": {"z": None, "b": [1]}, "command": "true", "timeout_seconds": 5, "c": "x=y"}
    assert (outcome["trace"][0]["language"], done.stderr.split()) == ("python", ["loading", "child", "said"])


def test_explain_gives_each_other_hooks_reason(world):
    world.ruby(f"""
        p.hook("{SHELL}", id: "early", order: 1, match: {{ command: "new" }}) {{ nil }}
        p.hook("{SHELL}", id: "other", order: 1, match: {{ tool: "x" }}) {{ nil }}
        p.hook("{SHELL}", id: "off", order: 1) {{ nil }}
        p.hook("{SHELL}", id: "change", order: 2) {{ |_, ctx| ctx.modify(command: "new") }}
        p.hook("{SHELL}", id: "stop", order: 3) {{ |_, ctx| ctx.deny("\\e[2J") }}
        p.hook("{SHELL}", id: "late", order: 4) {{ nil }}
    """)
    world.cli("hooks", "disable", "off")
    reasons = json.loads(world.cli("emit", SHELL, "--explain", "--json").stdout)["not_run"]
    assert [(each["id"], each["reason"].split(";")[0]) for each in reasons] == [
        ("early", "it matches only a rewrite that came after it"),
        ("off", "it is disabled"),
        ("other", "tool wants 'x', and the event has none"),
        ("late", "stop denied first"),
    ]
    shown = world.cli("emit", SHELL, "command=ls").stdout
    assert 'command: "ls" -> "new"' in shown and "\\x1b[2J" in shown and "\x1b" not in shown


def test_folders_may_be_named_before_or_after_the_subcommand(world):
    for name in ("one", "two"):
        world.write(
            f"{name}/a.rb", f'Kward.plugin {{ hook("x") {{ |_, ctx| ctx.warn("{name} #{{ctx.workspace_root}}") }} }}'
        )
    done = world.cli("--plugins", "../one", "emit", "x", "--plugins", "../two", "--workspace", world.home, "--json")
    assert json.loads(done.stdout)["warnings"] == [f"one {world.home}", f"two {world.home}"]


def test_version_and_help(world):
    assert world.cli("--version").stdout == f"kward-host {__version__}\n"
    assert all(name in world.cli("--help").stdout for name in ("emit", "hooks", "run", "Exit status"))


def test_completion_works_in_bash(world):
    world.write("bin/kward-host", f'#!/bin/sh\nexec "{CLI[0]}" -m kward_host "$@"')
    script = f"""
        PATH="{world.root}/bin:$PATH"
        eval "$(kward-host completion bash)"
        COMP_WORDS=(kward-host emit shell_command_b) COMP_CWORD=2
        _kward_host_completion kward-host
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == f"{SHELL}\n"
