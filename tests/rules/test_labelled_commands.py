"""Every built-in rule on, against the commands in held.txt and allowed.txt. They are only checked, never run."""

import re
from pathlib import Path

import pytest

import kward_host.rules
from kward_host import BlockingHost
from support.effects import Project

RULES = list(kward_host.rules.RULES)


def sections(name):
    _, *parts = re.split(r"^\[([a-z]+)\]\n", Path(__file__).with_name(name).read_text(), flags=re.MULTILINE)
    lines = [[line.replace("⏎", "\n") for line in text.split("\n") if line] for text in parts[1::2]]
    return dict(zip(parts[::2], lines, strict=True))


HELD, ALLOWED = sections("held.txt"), sections("allowed.txt")


@pytest.fixture
def decisions(tmp_path, monkeypatch):
    """Gives whether each command is allowed, under some rules."""
    project = Project(tmp_path)
    for name in set(re.findall(r"\$\{?([A-Z_]+)", str([HELD, ALLOWED]))) - {"PATH"}:
        monkeypatch.delenv(name, raising=False)

    def check(rules, commands):
        with BlockingHost(home=None, config={"kward_host": {"rules": rules}}) as host:
            session = host.session(project.root, env=project.environment)
            return {each: session.check_tool("run_shell_command", {"command": each}).allowed for each in commands}

    return check


@pytest.mark.parametrize("rule", HELD)
def test_the_rule_holds_each_of_its_commands(decisions, rule):
    rules = RULES if rule == "any" else [rule]
    assert [command for command, allowed in decisions(rules, HELD[rule]).items() if allowed] == []


@pytest.mark.parametrize("section", ALLOWED)
def test_no_rule_holds_a_look_alike(decisions, section):
    assert [command for command, allowed in decisions(RULES, ALLOWED[section]).items() if not allowed] == []
