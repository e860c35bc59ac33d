"""`kward-host rules`."""

import json

from kward_host.rules import RULES
from support.world import SHELL


def states(world):
    return {rule["name"]: rule["state"] for rule in json.loads(world.cli("rules", "--json").stdout)}


def saved(world):
    return json.loads((world.kward / "config.json").read_text())


def test_a_rule_is_turned_on_and_off(world):
    assert "rules on all" in world.cli("rules").stdout
    world.cli("rules", "on", "secrets")
    assert world.cli("emit", SHELL, "command=cat .env").returncode == 2
    world.cli("rules", "off", "all")
    assert saved(world) == {"kward_host": {"rules": []}}
    assert [record["kind"] for record in world.audit if "able" in record["kind"]] == ["enable", "disable"]


def test_the_rest_of_the_config_and_its_form_are_kept(world):
    world.config(theme="é", kward_host={"strict": True, "rules": {"git": {"protected": ["live"]}}})
    assert world.cli("rules", "on", "git", "self").stdout == "The rule git is already on.\nThe rule self is now on.\n"
    rules = {"git": {"protected": ["live"]}, "self": {}}
    assert saved(world) == {"theme": "é", "kward_host": {"strict": True, "rules": rules}}


def test_the_list_shows_what_is_observed_or_disabled(world):
    world.config(kward_host={"rules": ["git", "delete", "self"], "observe": ["delete"]})
    world.cli("hooks", "disable", "self")
    assert states(world) == dict.fromkeys(RULES, "off") | {"git": "on", "delete": "observed", "self": "disabled"}


def test_doctor_mentions_the_rules_that_the_config_does_not_name(world):
    world.config(kward_host={"rules": dict.fromkeys(RULES.keys() - {"undo"}, True) | {"git": False}})
    done = world.cli("hooks", "doctor")
    assert done.returncode == 0 and "kward-host rules on undo\n" in done.stdout


def test_a_misspelt_rule_changes_nothing(world):
    done = world.cli("rules", "on", "git", "secret")
    assert done.returncode == 1 and "Did you mean secrets" in done.stderr
    assert not (world.kward / "config.json").exists()


def test_a_config_that_saving_would_damage_is_left_alone(world):
    path = world.write(world.kward / "config.json", '{"hooks": {}, "hooks": {}}')
    assert 'repeats the key "hooks"' in world.cli("rules", "on", "git").stderr
    assert path.read_text() == '{"hooks": {}, "hooks": {}}'
