import json
import re
import subprocess
import sys
from dataclasses import fields
from urllib.parse import unquote, urlsplit

import pytest
from jsonschema import Draft7Validator

from kward_host import HostError
from kward_host.base.config import Document, Settings
from kward_host.frontends.cli.commands.authoring import SCHEMAS
from support.world import PROJECT, SHELL

CONFIG, HOOKS = (Draft7Validator(json.loads(path.read_text())) for path in SCHEMAS.values())
VALUES = [True, 0, 1, 2, 0.5, -1, "", " ", "a", [], ["a"], [1], {}, {"a": "b"}, {"a": 1}, {"a": ["b", {"c": "d"}]}]


def test_they_are_valid_schemas():
    for validator in (CONFIG, HOOKS):
        Draft7Validator.check_schema(validator.schema)


@pytest.mark.parametrize("name", [*(field.name for field in fields(Settings)), "stritc"])
def test_the_schema_accepts_just_the_settings_that_the_host_does(name):
    for value in VALUES:
        config, reported = {"kward_host": {name: value}}, []
        try:
            Settings.read(Document.of(config, reported.append), reported.append)
        except HostError as error:
            reported.append(error)
        assert CONFIG.is_valid(config) == (not reported), value


@pytest.mark.parametrize("config", [{}, {"kward_host": {"rules": []}}, {"hooks": {SHELL: "true"}}], ids=str)
def test_a_start_does_not_wait_for_pydantic_if_there_is_no_value_to_check(world, config):
    world.config(**config)
    words = [sys.executable, "-X", "importtime", "-m", "kward_host", "emit", "turn_end"]
    imports = subprocess.run(words, cwd=world.work, capture_output=True, text=True, check=True).stderr
    assert "kward_host.base.config" in imports and "pydantic_core" not in imports


@pytest.mark.parametrize(
    "entry",
    [
        "true",
        {"command": "true", "failure_policy": "deny", "match": {"runs": "git"}, "order": 1, "env": {"A": "b"}},
        {"type": "http", "url": "http://localhost:1/", "headers": {"A": "b"}, "timeout_seconds": 0.5},
        {"type": "prompt", "prompt": "Judge."},
        {"command": "true", "failure_policy": "block"},
        {"command": "true", "failure_polcy": "deny"},
        {"command": "true", "match": "ls"},
        {"command": "true", "url": "http://localhost:1/"},
        {"command": ["true"]},
        {"url": "http://localhost:1/"},
        {"type": "http", "url": "localhost"},
        {"type": "mcp_tool", "server": "a"},
        {"type": "shell", "command": "true"},
        {"matcher": "Bash", "hooks": []},
        5,
    ],
    ids=str,
)
async def test_the_schemas_accept_just_the_entries_that_the_host_does(world, entry):
    world.config(hooks={SHELL: [entry]})
    async with world.session():
        for validator in (CONFIG, HOOKS):
            for entries in (entry, [entry]):
                assert validator.is_valid({"hooks": {SHELL: entries}}) == (not world.reported), world.reported


def test_the_manuals_own_files_are_valid():
    pages = "".join(page.read_text() for page in (PROJECT / "docs").glob("*.md"))
    examples = re.findall(r"^```json file=\S*\.kward/(config|hooks)\.json\n(.*?)^```", pages, re.MULTILINE | re.DOTALL)
    assert {name for name, _ in examples} == {"config", "hooks"}
    for name, text in [*examples, ("config", (PROJECT / "plugins_example/config.json").read_text())]:
        (CONFIG if name == "config" else HOOKS).validate(json.loads(text))


async def test_the_schema_that_new_points_an_editor_at_can_be_named_in_the_files_too(world):
    world.cli("new", "a")
    world.cli("types", world.plugins / "a")
    config, hooks = json.loads((world.plugins / "a/.vscode/settings.json").read_text())["json.schemas"]
    assert [unquote(urlsplit(each["url"]).path) for each in (config, hooks)] == list(map(str, SCHEMAS.values()))
    world.config(**{"$schema": config["url"]})
    world.write(world.work / ".kward/hooks.json", json.dumps({"$schema": hooks["url"], "hooks": {}}))
    world.cli("hooks", "trust")
    await world.emit()
    assert world.reported == ""
