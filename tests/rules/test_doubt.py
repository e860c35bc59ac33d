"""What is not read as plain bash still reaches the rules and the selectors. The commands are only checked."""

import threading

import pytest

from kward_host import BlockingHost, Plugin
from kward_host.effects import limits
from kward_host.rules import RULES
from support.effects import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def decision(project):
    def decision(command, shell="/bin/bash", plugin=None, **context):
        config = {"kward_host": {"rules": [] if plugin else list(RULES)}}
        with BlockingHost(home=None, config=config, plugins=[plugin] if plugin else []) as host:
            session = host.session(project.root, env=project.environment | {"SHELL": shell})
            return session.check_tool("run_shell_command", {"command": command}, **context).decision

    return decision


def guard(**match):
    plugin = Plugin()
    plugin.hook("shell_command_before", match=match)(lambda event, ctx: ctx.deny("No."))
    return plugin


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("for n in {1..5000}; do touch p$n; done", "allow"),
        ("for n in {1..5000}; do touch p$n; done; cat ~/.pgpass", "deny"),
        ("echo 'open; cat ~/.pgpass", "ask"),
        ("$(" * 60 + "ls" + ")" * 60, "ask"),
        ("cd ~; \U0010ff87 | cd project; rm -r other", "deny"),
        ("cat \U0010ff80x", "ask"),
    ],
    ids=range(6),
)
def test_limits_and_marks_hide_nothing(decision, command, expected):
    assert decision(command) == expected


def test_a_glob_that_is_not_listed_puts_only_its_kind_of_access_in_doubt(decision, monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES_PER_SEARCH", 1)
    assert [decision(f"{program} ./*", plugin=guard(deletes="**/*.db")) for program in ("rm", "cat")] == [
        "ask",
        "allow",
    ]


def test_the_rounds_that_a_loop_leaves_out_are_in_doubt(decision, monkeypatch):
    monkeypatch.setattr(limits, "LOOP_ROUNDS", 2)
    assert decision("for f in a b .env; do cat $f; done") == "ask"


def test_a_long_range_may_hold_a_guards_number(decision):
    assert [decision("rm v{1..5000}", plugin=guard(deletes=glob)) for glob in ("v4000", "w4000")] == ["ask", "allow"]


def test_judging_shares_the_time_limit(project, monkeypatch):
    effects = project.effects("a; b")
    monkeypatch.setattr(effects._clock, "must_stop", lambda: True)
    assert effects.examine(lambda each: list(each.paced(each.commands))) == []
    assert "takes over" in effects.unseen()


def test_only_a_slow_call_leaves_the_event_loop(decision):
    plugin, moved = Plugin(), []

    @plugin.hook("shell_command_before")
    async def look(event, ctx):
        moved.append(await event.examine(lambda effects: threading.get_ident()) != threading.get_ident())

    decision("echo " + "a" * 100_000, plugin=plugin)
    assert moved == [True]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("date >>! .env", "deny"),
        ("all=(src ~/other); rm -r $all", "deny"),
        ("rm -r $PWD:h", "deny"),
        ("noglob =rm -r ~/other", "deny"),
        ("echo | cd ~; rm -r other", "deny"),
        ("cat **/.env.production", "deny"),
        ("cat *(D)", "ask"),
        ("cat ${(f)x}", "ask"),
        ("c='cat .env'; $c", "ask"),
        ("ls *(.); echo $HOME:8080", "allow"),
    ],
)
def test_the_callers_zsh(decision, command, expected):
    assert decision(command, shell="/bin/zsh") == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git status; npm test 2>&1", "allow"),
        ("Get-Content app\\.env.production", "deny"),
        ("Remove-Item -Recurse ~/other", "ask"),
        ("g`it push -f", "ask"),
    ],
)
def test_powershell(decision, command, expected):
    assert decision(command, turn={"shell": "powershell"}) == expected
