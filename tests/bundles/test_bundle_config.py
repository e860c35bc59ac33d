"""A bundle's config.json tightens what the user has, and never loosens it."""

import json

import pytest

from kward_host import HostError
from kward_host.base.config import Document
from kward_host.rule_settings import chosen_rules
from support.hook_files import activate, check
from support.world import SHELL

SHELL_CALLS = {"tool": "run_shell_command"}


def team(world, **config):
    return world.write("team/config.json", json.dumps(config)).parent


def own(world, **config):
    world.write(world.kward / "config.json", json.dumps(config))


def rules(**given):
    return Document("config", {"kward_host": {"rules": given}})


async def test_a_command_hook_runs_the_bundles_script_which_is_no_plugin(world):
    world.write("team/check.rb", """puts '{"decision": "deny", "message": "No ticket."}'; exit""")
    activate(team(world, hooks={SHELL: ["ruby check.rb"]}))
    outcome = await check(world)
    assert (outcome.message, [run.id for run in outcome.trace]) == ("No ticket.", [f"team:{SHELL}:1"])


@pytest.mark.parametrize(
    "config", [{"hooks": {SHELL: [{"type": "nope"}]}}, {"kward_host": {"rules": ["gti"]}}, {"permissions": {"deny": 1}}]
)
def test_a_config_that_cannot_be_used_is_not_activated(world, config):
    with pytest.raises(HostError, match=r"config\.json"):
        activate(team(world, **config))


def test_rules_add_and_allow_stays_the_users():
    bundle = rules(git={"protected": ["release"], "allow": ["git push"]}, delete={"allow": ["tmp/**"]}, secrets=False)
    chosen = chosen_rules(rules(git=True, secrets=True), [bundle])
    assert chosen["git"] == {"protected": ["main", "master", "release"], "allow": []}
    assert chosen["delete"] == {"allow": ["tmp/**"]} and "secrets" in chosen


async def test_a_bundle_alone_can_turn_rules_on(world):
    activate(team(world, kward_host={"rules": ["git", "undo"]}))
    async with world.session() as session:
        assert {"git", "undo"} <= {hook.id for hook in session.hooks}


@pytest.mark.parametrize(
    ("mine", "theirs", "decision"),
    [
        ({}, {"deny": [SHELL_CALLS]}, "deny"),
        ({"enabled": False}, {"deny": [SHELL_CALLS]}, "deny"),
        ({"enabled": True}, {"mode": "read-only"}, "deny"),
        ({"enabled": True, "mode": "read-only"}, {"enabled": True, "allow": [SHELL_CALLS]}, "deny"),
        ({"enabled": True, "mode": "read-only"}, {"enabled": False}, "deny"),
        ({"enabled": True, "allow": [SHELL_CALLS]}, {"enabled": True, "mode": "read-only"}, "allow"),
    ],
)
async def test_the_stricter_permission_wins(world, mine, theirs, decision):
    own(world, permissions=mine)
    activate(team(world, permissions=theirs))
    assert (await check(world)).allowed == (decision == "allow")


async def test_defaults_yield_to_the_user_and_reach_only_the_bundles_plugins(world):
    source = (
        'Kward.plugin(id: "{0}", version: "1", api: "1") {{ |p| p.command("{0}") {{ p.host.config.values.join }} }}'
    )
    world.write("team/a.rb", source.format("theirs"))
    world.write(world.kward / "plugins/a.rb", source.format("mine"))
    own(world, plugins={"theirs": {"b": "3"}, "mine": {"a": "4"}})
    activate(team(world, plugins={"theirs": {"a": "1", "b": "2"}, "mine": {"b": "5"}}))
    async with world.session() as session:
        assert [(await session.run_command(name)).message for name in ("theirs", "mine")] == ["13", "4"]


def test_a_review_names_what_is_not_used(world):
    config = {"kward_host": {"strict": False, "observe": ["git"]}, "permissions": {"allow": [SHELL_CALLS]}}
    review = activate(team(world, transports={}, **config))[1]
    for key in ("kward_host.strict", "kward_host.observe", "permissions.allow", "transports"):
        assert f"{key} is not used" in review
