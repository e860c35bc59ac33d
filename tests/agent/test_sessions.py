"""Saved sessions and `/git`, through the console and `ask`."""

import json
import random
import subprocess
import sys
import threading
from functools import partial

import pytest

from kward_host import HostError
from kward_host.agent.transcript import Transcript
from kward_host.frontends.cli.commands.hook_lists import fired_by
from kward_host.pipeline.catalog import KWARD_EVENTS
from support.repositories import git
from support.scripted_model import call
from support.world import CLI, PROJECT, until

LOG_ALL = """
    %w[{}].each {{ |name| p.hook(name, order: 0) {{ |e| File.write(File.expand_path("~/events"), JSON.generate([e.name, e.payload, e.session]) + "\\n", mode: "a"); nil }} }}
""".format(" ".join(event.name for event in KWARD_EVENTS))

# What the first release wrote. It must open for ever.
VERSION_1 = """\
{"type": "session", "version": 1, "id": "0b1c", "workspace": "/w", "created_at": "2026-12-25T10:00:00.000Z"}
{"type": "message", "id": "a", "at": "2026-12-25T10:00:00.000Z", "message": {"role": "user", "content": "first"}}
{"type": "tool_output", "id": "toolout_1", "content": "long"}
{"type": "message", "id": "b", "message": {"role": "user", "content": "kept é"}}
{"type": "compaction", "id": "c", "message": {"role": "compactionSummary", "summary": "gist", "first_kept_entry_id": "b"}}
{"type": "name", "name": "Old"}
"""


def heard(world):
    return [json.loads(line) for line in (world.home / "events").read_text().splitlines()]


def saved(world):
    return sorted((world.kward / "host/sessions").glob("*/*.jsonl"))


@pytest.fixture
def repository(world):
    git(world.work, "init", "-q")
    world.write(world.home / ".gitconfig", "[user]\nname = n\nemail = n@example.com\n")
    return partial(git, world.work)


def test_every_event_but_the_workers_is_fired_by_what_the_catalog_says(world, model, repository):
    world.ruby(LOG_ALL)
    server = {"command": sys.executable, "args": [str(PROJECT / "tests/support/mcp_tools.py")], "timeout_seconds": 60}
    world.config(mcpServers={"s": server})
    calls = [call("run_shell_command", command="seq 9000"), call("write_file", path="a", content="x\n")]
    model.script([*calls, call("s__where"), call("s__misbehave", how="die")], "done", "gist")
    lines = "go|/rename One|/clone|/fork 1|/resume One|/export|/compact be short|/new|/git|/git diff a|/git stage a|/git commit Add a"
    done = world.cli(input=lines.replace("|", "\n"))
    assert done.returncode == 0, done.stderr
    events = heard(world)
    assert {name for name, _, _ in events} == {
        event.name for event in KWARD_EVENTS if fired_by(event.name) != "subagents"
    }
    assert {event.name[:7] for event in KWARD_EVENTS if fired_by(event.name) == "subagents"} == {"worker_"}
    fields = {event.name: set(event.fields) for event in KWARD_EVENTS}
    assert all(set(payload) <= fields[name] for name, payload, _ in events)
    payloads = {name: payload for name, payload, _ in events}
    assert payloads["session_rename"] == {"old_name": None, "new_name": "One"}
    assert payloads["session_resume"]["path"] == payloads["session_clone"]["source_path"] == events[0][2]["path"]
    assert payloads["session_compact_after"] == {"old_message_count": 7, "new_message_count": 1}
    assert "## User\n\ngo\n\n## Assistant" in (world.work / payloads["session_export_after"]["path"]).read_text()
    assert "be short" in model.system() and "+x" in done.stdout and repository("log", "--format=%s") == "Add a"


def test_guards_stop_operations_and_see_each_file(world, model, repository):
    world.ruby("""
        %w[git_stage_before git_diff_before].each { |name| p.hook(name, match: { paths: ["**/.env"] }) { |_, ctx| ctx.deny("Secret.") } }
        %w[session_export_before session_compact_before git_commit_before].each { |name| p.hook(name) { |_, ctx| ctx.ask } }
    """)
    world.write(world.work / "app/src/.env", "KEY=1")
    world.write(world.work / "app/src/-a *.txt", "fine")
    model.script("hello")
    done = world.cli("--workspace", "app", input="hi\n/git diff\n/git stage .\n/git commit x\n/export a.md\n/compact\n")
    assert done.stderr.count("not allowed") == 5 and done.stderr.count("src/.env: Declined: Secret.") == 2
    assert "+fine" in done.stdout and "KEY" not in done.stdout and not (world.work / "app/a.md").exists()
    assert repository("status", "--porcelain", "-z") == "A  app/src/-a *.txt\0?? app/src/.env\0"
    assert world.cli("--workspace", "app", input="/git unstage src\n/git\n").stdout.endswith("?? src/.env\n")


def test_mistakes_are_explained(world, model):
    world.write(world.work / "mine.md", "mine")
    lines = {
        "/resume x": "no other saved session with the name or id x",
        "/fork": "no prompt to fork from",
        "/compact": "nothing to compact",
        "/export mine.md": "mine.md exists",
        "/export no/such/folder.md": "No such file",
        "/new x": "takes no arguments",
        "/git push": "Use /git status",
        "/git status": "not a git repository",
    }
    errors = world.cli(input="\n".join(lines)).stderr.splitlines()
    assert all(message in error for message, error in zip(lines.values(), errors, strict=True))


def test_ask_prints_the_answer_alone_and_resumes(world, model):
    world.ruby("""
        p.hook("turn_start") { |e, ctx| ctx.deny("No.") if e.payload[:input] == "bad" }
        p.hook("session_resume") { |_, ctx| ctx.allow(context: "Welcome back.") }
        p.command("sys") { |text, ctx| ctx.request_turn(system: text); nil }
    """)
    model.script(call("list_directory", path="."), ["on", "e"], "two")
    done = world.cli("ask", "sum up", "-", input="\ufeffpiped")
    assert (done.returncode, done.stdout) == (0, "one\n") and "tool call: list_directory" in done.stderr
    assert world.cli("ask", "--resume", "last", "/sys", "Be", "brief.").stdout == "two\n"
    assert model.requests[-1]["messages"][1]["content"] == "sum up\n\npiped" and "Welcome back." in model.system()
    refused = world.cli("ask", "bad")
    assert (refused.returncode, refused.stderr) == (2, "not allowed: Declined: No.\n")
    assert [path.stat().st_mode & 0o777 for path in saved(world)] == [0o600]


def test_with_no_model_it_says_how_to_set_one(world):
    assert "Give --model, or kward_host.model" in world.cli("ask", "hi").stderr
    assert "does not name a model" in world.cli("ask", "--model", "gpt", "hi").stderr


async def test_a_kill_loses_no_finished_message_and_a_busy_session_is_not_shared(world, model):
    model.script(call("run_shell_command", command="echo done"), ["unfinished", never := threading.Event()], "again")
    with subprocess.Popen([*CLI, "ask", "go"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        await until(lambda: len(model.requests) == 2)
        assert "A turn is running" in world.cli("ask", "--resume", "last", "me too").stderr
        process.kill()
    never.set()
    assert world.cli("ask", "--resume", "last", "go on").stdout == "again\n"
    assert [m["role"] for m in model.requests[-1]["messages"]] == ["system", "user", "assistant", "tool", "user"]


def test_typing_steers_and_ctrl_c_cancels(world, model, terminal):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.ask("Sure?") }')
    first, second = threading.Event(), threading.Event()
    model.script(["thinking\n", first], call("run_shell_command", command="echo yes"), ["more\n", second], "back")
    console = terminal()
    console.ready()
    console.type("go")
    console.see("Assistant: thinking")
    console.type("and this")
    console.see("steering: and this")
    first.set()
    console.ready("Allow? [y/N]")
    console.type("y")
    console.see("Assistant: more")
    console.child.sendintr()
    console.see("Cancelled.")
    second.set()
    for line, shown in (("/new", "new session"), ("/resume", "Resume which session?"), ("1", "You: and this")):
        console.type(line)
        console.see(shown)
    console.type("again")
    console.see("Assistant: back")
    assert model.results == ["Exit status: 0\n\nSTDOUT:\nyes\n"]


@pytest.mark.parametrize(
    "change", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, lambda text: text + "\n\n"]
)
def test_version_1_opens_however_it_was_saved(world, change):
    path = world.write("s.jsonl", change(VERSION_1).encode())
    Transcript.read(path).add({"role": "user", "content": "new"})
    transcript = Transcript.read(path)
    assert [m.get("summary") or m["content"] for m in transcript.messages] == ["gist", "kept é", "new"]
    assert (transcript.name, transcript.outputs) == ("Old", {"toolout_1": "long"})


def test_a_file_cut_at_any_byte_keeps_its_whole_lines_and_takes_more(world):
    data = VERSION_1.encode()
    for cut in random.Random(1).sample(range(data.index(b"\n"), len(data)), 150):
        path = world.write("s.jsonl", data[:cut])
        Transcript.read(path).rename("New")
        assert path.read_bytes().startswith(data[: data.rfind(b"\n", 0, cut + 1) + 1])
        assert [json.loads(line) for line in path.read_bytes().splitlines()][-1]["name"] == "New"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', ":1: the format's version is 2, not 1. Upgrade"),
        ('"workspace"', '"cwd"', ":1: this is not a session of kward-host"),
        ('"long"', "'long'", ":3: invalid JSON"),
        ('"content": "long"', '"content": 1', ':3: the "content" of this entry is missing or wrong'),
    ],
)
def test_a_damaged_file_is_named_and_left_alone(world, old, new, message):
    path = world.write("s.jsonl", VERSION_1.replace(old, new))
    with pytest.raises(HostError, match=message):
        Transcript.read(path)


def test_two_writers_take_turns(world):
    path = world.write("s.jsonl", VERSION_1)
    first, second = Transcript.read(path), Transcript.read(path)
    for number, writer in enumerate([first, second, first]):
        writer.add({"role": "user", "content": number})
    assert [message["content"] for message in Transcript.read(path).messages[2:]] == [0, 1, 2]
    assert first.messages == Transcript.read(path).messages
