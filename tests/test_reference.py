"""Holds the manual's reference pages to the code, in both directions: nothing is missing, and nothing is invented."""

import inspect
import json
import re
import subprocess
from collections import defaultdict
from dataclasses import MISSING, fields
from pathlib import Path

import pytest

from generate_types import payloads
from kward_host import Cancellation, Context, Decision, Event, Plugin, PluginHost
from kward_host.agent import operations
from kward_host.backends import mcp
from kward_host.base import config
from kward_host.base.config import Document, Settings, keys_of
from kward_host.base.home import Home
from kward_host.dialects.kward import entries
from kward_host.frontends.cli.commands.authoring import SCHEMAS
from kward_host.frontends.cli.commands.hook_lists import fired_by
from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.decision import DECISIONS
from kward_host.pipeline.permissions import Permissions
from kward_host.ruby.callbacks import ROUTES
from kward_host.ruby.interpreter import SHIM
from kward_host.types import UI, Disposable, Storage, Task
from support.calling import patch_event, tool_event
from support.scripted_model import Status, Thought, call
from support.serving import decide, in_process, shell_event
from support.talking import talking
from support.world import PROJECT, SHELL

API = (PROJECT / "docs/api.md").read_text()


def table(page, heading, number=0):
    """The rows of a table under a heading, each as its cells without backticks."""
    after = re.split(rf"^#+ {heading}\n", (PROJECT / f"docs/{page}.md").read_text(), flags=re.MULTILINE)[1]
    lines = re.findall(r"(?:^\|.*\n)+", after, re.MULTILINE)[number].splitlines()[2:]
    return [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in lines]


def column(page, heading, index=0):
    return [row[index] for row in table(page, heading)]


# events.md

TYPE_NAMES = {
    payloads.TEXT: "string",
    payloads.COUNT: "integer",
    payloads.NUMBER: "number",
    payloads.SWITCH: "boolean",
    payloads.OBJECT: "object",
    payloads.OBJECTS: "list",
}
CLASSES = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "object": dict,
    "list": list,
    "null": type(None),
}
PARTS = ("session", "turn", "workspace", "frontend", "agent")
RECORDER = """
    import json
    from kward_host.pipeline.catalog import KWARD_EVENTS
    def record(value):
        with open("heard", "a") as file:
            print(json.dumps(value), file=file)
    for event in KWARD_EVENTS:
        p.hook(event.name)(lambda event: record(event.to_dict()))
"""


def has_type(value, written):
    return any(isinstance(value, CLASSES[name]) for name in written.split(" or "))


def test_the_table_of_events_is_the_catalog():
    def row(event):
        payload = ", ".join(f"**{field}**" if field in event.modifiable else field for field in event.fields)
        return [event.name, event.failure_policy, "yes" if event.stops else "no", fired_by(event.name), payload]

    assert table("events", "The events") == [row(event) for event in KWARD_EVENTS]


def test_the_payload_fields_have_the_generated_types():
    types = defaultdict(set)
    for field in (field for event in KWARD_EVENTS for field in payloads.fields_of(event)):
        types[field.name].add(TYPE_NAMES[field.kind])
        if field.is_optional:
            types[field.name].add("null")
    assert {name: set(written.split(" or ")) for name, written, _ in table("events", "Payload fields")} == types


def test_the_members_of_an_event_are_those_of_its_json():
    members = {name: {"some": 1} for name in ("id", "name", "phase", "payload", "metadata", *PARTS)}
    event = Event(**members, created=0)
    assert column("events", "The event object") == [*event.to_dict(), "effects"]


async def test_real_events_have_the_stated_keys_and_types(world, model, answer):
    world.python(RECORDER)
    heard = {}

    def take(source):
        heard[source] = [json.loads(line) for line in (world.work / "heard").read_text().splitlines()]
        (world.work / "heard").unlink()

    model.script(call("write_file", path="a", content="x"), "Done.", "A summary.")
    async with talking(world) as talk:
        talk.session.frontend.name = "console"
        await talk.say()
        await operations.rename(talk, "Named")
        await operations.compact(talk, "")
    take("our agent")
    recorded = (PROJECT / "tests/support/recorded.jsonl").read_text().replace("/home/user/project", str(world.work))
    for name, event in map(json.loads, recorded.splitlines()):
        await answer(name.split("/")[0], event)
    await answer("claude-code", tool_event("claude-code", "Glob", pattern="*"))
    await answer("codex", patch_event("*** Delete File: a"))
    await answer("codex", tool_event("codex", "mcp__docs__search_0123456789ab"))
    take("other agents")
    async with in_process(world) as client:
        await decide(client, shell_event("ls", frontend={"name": "cli"}))
    take("serve")

    rows = table("events", "Session, turn, workspace, frontend and agent")
    types = {key: written for key, written, *_ in rows}
    types |= {f"payload.{name}": written for name, written, _ in table("events", "Payload fields")}
    sources = defaultdict(set)
    for source, events in heard.items():
        for event in events:
            for part in (*PARTS, "payload"):
                for key, value in event[part].items():
                    assert has_type(value, types[f"{part}.{key}"]), (event["name"], part, key)
                    if part != "payload":
                        sources[f"{part}.{key}"].add(source)
    assert sources == {key: set(heard) if by == "all" else set(by.split(", ")) for key, _, by, _ in rows}


async def test_the_transcript_events_are_those_of_a_real_turn(world, model):
    heard, plugin = {}, Plugin()
    plugin.on_transcript_event(lambda event: heard.update({event.type: set(event.payload)}))

    @plugin.hook(SHELL)
    async def steer():
        await talk.steer("And be quick.")

    model.script(Status(503), [Thought("Hm."), call("run_shell_command", command="true")], "Done.")
    async with talking(world, plugins=[plugin]) as talk:
        await talk.say()
    heard["reasoning_boundary"] = set()  # The scripted model's protocol has only one block of reasoning.
    assert {kind: set(re.findall(r"\w+", keys)) for kind, keys, _ in table("events", "Transcript events")} == heard


def test_the_decisions_and_their_fields_are_the_real_ones():
    assert column("events", "Decisions") == list(DECISIONS)
    public = [field.name for field in fields(Decision) if not field.name.startswith("_")]
    assert [name for name, *_ in table("events", "Decisions", 1)] == public


async def test_each_way_to_return_a_decision_works(world):
    expected = {}
    ruby, python, hooks = [], [], {}
    for number, (what, in_ruby, in_python, in_json) in enumerate(table("events", "Returning a decision")):
        word = "deny" if what == "Give no message" else what.lower()
        expected |= {f"{language}{number}": word for language in ("ruby", "python", "json")}
        ruby.append(f'p.hook("ruby{number}") {{ |_, ctx| {in_ruby} }}')
        python.append(f'p.hook("python{number}")(lambda _, ctx: {in_python})')
        hooks[f"json{number}"] = "true" if in_json == "No output" else f"echo '{in_json}'"
    world.ruby("\n".join(ruby))
    world.python("\n".join(python))
    world.config(hooks=hooks)
    async with world.session() as session:
        for event, word in expected.items():
            [run] = (await session.emit(event)).trace
            assert (run.decision, run.failed) == (word, False), event


# api.md

# By the name that the page gives an object: its Python class, and the Ruby modules that define its methods.
OBJECTS = {
    "plugin": (Plugin, "Plugin"),
    "ctx": (Context, "Hooks::Deciding Context"),
    "ctx.ui": (UI, "PluginUI"),
    "host": (PluginHost, "PluginHost"),
    "storage": (Storage, "PluginStore"),
    "task": (Task, "PluginTask"),
    "cleanup": (Disposable, "PluginDisposable"),
    "token": (Cancellation, "Cancellation"),
}
# What only the host or the shim calls, what only repeats an id, and what the page describes in a sentence.
NOT_LISTED_IN_PYTHON = "plugin.id plugin.host storage.is_empty token.Cancelled"
NOT_LISTED_IN_RUBY = """
    ctx.for_command host.resources host.activate! host.shutdown host.method_missing
    storage.owner storage.plugin_id storage.transport_id storage.namespace
"""
# The page shows these more simply than they are written. Those with `...` pass their arguments on.
SIMPLIFIED = {
    "host.background(...)": "host.background(name: nil, cancellation: nil)",
    "host.on_cleanup(...)": "host.on_cleanup(resource = nil)",
    "host.manage(...)": "host.manage(resource = nil)",
    "ctx.ui.notify(message, named_level = :info, level: named_level, **)": "ctx.ui.notify(message, level: :info)",
    "ctx.ui.progress(given_id = nil, given_message = nil, id: given_id, message: given_message, percent: nil, "
    "done: false, **)": "ctx.ui.progress(id:, message:, percent: nil, done: false)",
}
# Prints where each public method is defined. Ruby can tell a method's parameters, but not their defaults.
RUBY_METHODS = """
    require "#{ARGV.shift}/lib/kward"
    places = ARGV.to_h do |name|
      type = Kward.const_get(name)
      methods = type.public_instance_methods(false).map { |each| [each, type.instance_method(each)] }
      [name, methods.to_h { |each, method| [each, method.parameters.empty? ? nil : method.source_location] }]
    end
    puts JSON.generate(places.merge("Kward" => { plugin: Kward.method(:plugin).source_location }))
"""


def stated_signatures(language):
    """From the indented pairs, and from the tables whose first columns are Ruby and Python."""
    pairs = [re.split(r"\n    (?=\S)", block) for block in re.findall(r"\n\n    (.*?)\n\n", API, re.DOTALL)]
    for rows in re.findall(r"^\| Ruby \| Python \|.*\n.*\n((?:\|.*\n)+)", API, re.MULTILINE):
        pairs += [row.split("|")[1:3] for row in rows.splitlines()]
    texts = [" ".join(pair[("ruby", "python").index(language)].split()).strip("`@") for pair in pairs]
    return sorted(re.sub(r" \{ .*\.\.\. \}$", "", text) for text in texts if text)


def python_parameters(function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


def ruby_parameters(place):
    """As the source has them, without the block."""
    if place is None:
        return ""
    with open(place[0]) as file:
        source = "".join(file.readlines()[place[1] - 1 :])
    written = re.match(r"\s*(?:def [\w?!]+\((.*?)\)|define_method\(\w+\) do \|(.*?)\|)", source, re.DOTALL)
    text = re.sub(r"(, )?&\w+$", "", " ".join((written[1] or written[2]).split()))
    return f"({text})" if text else ""


def test_the_python_signatures_are_the_real_ones():
    real = [f"plugin = Plugin{python_parameters(Plugin)}"]
    for prefix, (kind, _) in OBJECTS.items():
        constructors = "".join(inspect.getsource(base.__init__) for base in kind.__mro__[:-1])
        for name in {*dir(kind), *re.findall(r"self\.(\w+)(?::.*?)? = ", constructors)}:
            if name.startswith("_") or f"{prefix}.{name}" in NOT_LISTED_IN_PYTHON.split():
                continue
            member = getattr(kind, name, None)
            parameters = python_parameters(member) if inspect.isfunction(member) else ""
            real.append(f"{prefix}.{name}{parameters}".removesuffix("(function)"))  # A decorator with no arguments.
    assert stated_signatures("python") == sorted(real)


def test_the_ruby_signatures_are_the_real_ones(ruby):
    names = [name for _, names in OBJECTS.values() for name in names.split()]
    places = json.loads(subprocess.check_output([ruby, "-e", RUBY_METHODS, SHIM, *names]))
    real = [f"Kward.plugin{ruby_parameters(places['Kward']['plugin'])}"]
    for prefix, (_, names) in OBJECTS.items():
        for name, place in (each for owner in names.split() for each in places[owner].items()):
            if name != "inspect" and f"{prefix}.{name}" not in NOT_LISTED_IN_RUBY.split():
                signature = f"{prefix}.{name}{ruby_parameters(place)}"
                real.append(SIMPLIFIED.get(signature, signature))
    assert stated_signatures("ruby") == sorted(real)


def test_the_options_of_a_hook_are_the_real_ones():
    assert column("api", "Hooks") == list(inspect.signature(Plugin().hook).parameters)[1:]


# config.md

SCHEMA = json.loads(SCHEMAS[".kward/config.json"].read_text())
SECTIONS = SCHEMA["properties"]
ENTRY = SCHEMA["definitions"]["entry"]


def type_name(schema):
    if "anyOf" in schema:
        return " or ".join(map(type_name, schema["anyOf"]))
    name = "object" if "$ref" in schema else "string" if "enum" in schema else schema["type"]
    return name.replace("array", "list")


def defaults(heading):
    return {key: json.loads(default) if default else None for key, _, default, _ in table("config", heading)}


@pytest.mark.parametrize(
    ("headings", "schema"),
    [
        (["Configuration"], SCHEMA),
        (["Settings"], SECTIONS["kward_host"]),
        (["Hook entries", "Keys for each type"], ENTRY),
        (["Permissions"], SECTIONS["permissions"]),
        (["MCP servers"], SECTIONS["mcpServers"]["additionalProperties"]),
        (["Sessions"], SECTIONS["sessions"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_the_keys_and_their_types_are_those_of_the_schema(headings, schema):
    stated = {key: written for heading in headings for key, written, *_ in table("config", heading)}
    assert stated == {key: type_name(each) for key, each in schema["properties"].items()}


def test_the_keys_are_those_that_the_code_reads():
    assert set(column("config", "Configuration")) == set(config.SECTIONS)
    for kind, model in entries.TYPES.items():
        stated = [key for key, _, kinds, _ in table("config", "Keys for each type") if kind in kinds.split(", ")]
        assert stated == keys_of(model)
    permissions = SECTIONS["permissions"]["properties"]
    assert column("config", "Permission modes") == permissions["mode"]["enum"]
    assert column("config", "Permission rules") == list(SCHEMA["definitions"]["RuleKeys"]["properties"])


def test_the_defaults_of_the_settings_are_the_real_ones():
    real = {each.name: each.default_factory() if each.default is MISSING else each.default for each in fields(Settings)}
    assert defaults("Settings") == json.loads(json.dumps(real)) | {"rules": None}


async def test_the_defaults_of_a_hook_entry_are_the_real_ones(world):
    stated = defaults("Hook entries") | {"id": f"config:{SHELL}:1"}
    world.config(hooks={SHELL: [{"command": "true"}, {"command": "true", **stated}]})

    def describe(hook):
        named = ("id", "description", "order", "selector", "failure_policy", "recheck", "sends_effects", "target")
        return [getattr(hook, name) for name in named]

    async with world.session() as session:
        bare, spelt_out = session.hooks
    assert describe(bare) == describe(spelt_out) and not world.reported


def test_the_defaults_of_servers_and_permissions_are_the_real_ones():
    bare = {"command": "server"}
    assert mcp.McpServer.read("a", defaults("MCP servers") | bare) == mcp.McpServer.read("a", bare)

    def policy(section):
        return vars(Permissions(Document("config", {"permissions": section}))) | {"_document": None}

    for given in ({}, {"enabled": True}):
        assert policy(defaults("Permissions") | given) == policy(given)


def test_each_file_that_a_home_has_a_place_for_is_in_the_table(world):
    home = Home.at(world.home)
    places = [getattr(home, name) for name in dir(home) if not name.startswith("_")]
    inside = [
        place.relative_to(world.kward) for place in places if isinstance(place, Path) and world.kward in place.parents
    ]
    assert len(inside) > 5
    assert set(map(str, inside)) - {"host"} <= {path.rstrip("/") for path in column("config", "Files")}


# internals.md


def test_the_groups_of_the_shims_requests_are_those_that_are_routed():
    assert sorted(column("internals", "The bridge")) == sorted(ROUTES)
