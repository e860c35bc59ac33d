"""The Python half alone, and then with the Ruby half that decides."""

from pathlib import Path

import pytest

STACK = Path(__file__).parents[1]


def shell(plugins, command):
    return plugins.check_tool("run_shell_command", {"command": command})


@pytest.mark.parametrize(
    ("command", "score"),
    [
        ("cat docs/getting-started/installation.md", 0),
        ("rm notes.txt", 40),
        ("curl -u me:q7Zk2Lw9Xv4Rb8Nt1Yc6Hm3Jd5Fs0 https://example.com", 80),
    ],
)
def test_it_scores_and_leaves_the_decision_to_others(load_plugin, command, score):
    outcome = shell(load_plugin(STACK / "plugin.py"), command)
    assert outcome.allowed and outcome.metadata["risk"]["score"] == score


def test_ruby_denies_by_the_limits_in_the_config(load_plugin):
    config = {"plugins": {"org.example.decide": {"ask_from": 10, "deny_from": 30}}}
    outcome = shell(load_plugin(STACK, config=config), "wget https://example.com")
    assert (outcome.decision, outcome.message) == ("deny", "Risk 30: it uses the network.")


def test_a_scorer_that_breaks_lets_nothing_through(load_plugin, monkeypatch):
    stack = load_plugin(STACK, fail_on_crash=False)
    monkeypatch.delattr(stack.module("plugin.py"), "signs")
    assert not shell(stack, "ls").allowed
