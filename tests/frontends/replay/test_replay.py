"""`kward-host replay`, and `/replay` in the console."""

import json

import pytest

from support.hook_files import endpoint
from support.world import SHELL, Approver

RECORD = {"record": True}


def guard(world, word, decision="deny", id="guard"):
    match = f"match: {{ command_regex: /{word}/ }}"
    return world.ruby(f'p.hook("{SHELL}", id: "{id}", {match}) {{ |_, c| c.{decision}("No {word}.") }}', f"{id}.rb")


async def run(world, *commands, frontend=None):
    async with world.session(frontend) as session:
        return [await session.check_tool("run_shell_command", {"command": command}) for command in commands]


def replay(world, *words):
    done = world.cli("replay", "--json", *words)
    result = json.loads(done.stdout)
    assert done.returncode == (2 if result["changes"] else 0)
    return result


def changes(result):
    return [(each["then"]["decision"], each["now"]["decision"], each["cause"]) for each in result["changes"]]


def recording(world):
    return max((world.kward / "host/recordings").iterdir())


@pytest.fixture(autouse=True)
def _recording_is_on(world):
    world.config(kward_host=RECORD)


async def test_it_shows_what_is_newly_stopped_and_newly_let_through(world):
    old = guard(world, "make", id="old")
    await run(world, "ls", "make", "git push \x1b[2J")
    assert world.cli("replay").stdout == "0 of 3 calls change.\n"
    old.unlink()
    guard(world, "push", "ask", id="new")
    done = world.cli("replay")
    assert done.returncode == 2 and done.stdout.endswith("2 of 3 calls change.\n") and "\x1b" not in done.stdout
    assert "deny -> allow  old: No make." in done.stdout and "allow -> ask  new: No push." in done.stdout


async def test_another_rewrite_is_a_change_and_names_its_hook(world):
    def rewriter(name, word):
        world.python(
            f'p.hook("{SHELL}", id="{name}")(lambda e, c: c.modify(command=e["command"] + " {word}"))', f"{name}.py"
        )

    rewriter("a", "-x")
    rewriter("b", "-y")
    await run(world, "ls")
    rewriter("a", "-z")
    result = replay(world)
    assert changes(result) == [("modify", "modify", "a")]
    assert result["changes"][0]["now"]["rewrite"] == {"command": "ls -z -y"}


async def test_an_approved_ask_and_a_masked_token_are_no_change(world):
    guard(world, "sk-[a-z]{8}", id="tokens")
    guard(world, "push", "ask")
    outcomes = await run(world, "echo sk-abcdefgh", "push", frontend=Approver(True))
    assert [outcome.allowed for outcome in outcomes] == [False, True]
    assert replay(world)["changed"] == 0


async def test_plugins_rules_and_permissions_can_each_be_tried(world):
    await run(world, "make", "git push -f origin main", "deploy")
    world.config(
        kward_host={"rules": ["git"]},
        permissions={"enabled": True, "deny": [{"command": "deploy"}], "allow": [{"command": "**"}]},
    )
    draft = guard(world, "make").rename(world.work / "draft.rb")
    causes = [cause for _, _, cause in changes(replay(world, "--plugins", draft))]
    assert (causes[0], "git" in causes[1], causes[2]) == ("guard", True, "permissions")


async def test_it_leaves_no_trace_and_plugins_see_their_storage(world, either):
    either(
        f'p.hook("{SHELL}") {{ |_, c| c.deny if p.host.storage.put("n", p.host.storage.get("n").to_i + 1) > 3 }}',
        f'p.hook("{SHELL}")(lambda: "deny" if p.host.storage.put("n", (p.host.storage.get("n") or 0) + 1) > 3 else None)',
    )
    await run(world, "touch ran", "touch ran")

    def files():
        return {
            path: path.read_bytes() for path in world.root.rglob("*") if path.is_file() and "cache" not in path.parts
        }

    before = files()
    assert [now for _, now, _ in changes(replay(world))] == ["deny"]
    assert files() == before


async def test_http_and_async_hooks_answer_as_they_did_unless_included(world):
    with endpoint((200, '{"decision": "deny"}'), (200, '{"decision": "allow"}')) as server:
        entries = [
            {"id": "notify", "command": "touch told", "async": True, "order": 1},
            {"id": "far", "type": "http", "url": server.url},
        ]
        world.config(kward_host=RECORD, hooks={SHELL: entries})
        await run(world, "ls")
        (world.work / "told").unlink()
        result = replay(world)
        assert (result["changed"], result["left_out"], len(server.seen)) == (0, {"notify": "async", "far": "http"}, 1)
        assert changes(replay(world, "--include", "http")) == [("deny", "allow", "far")]
    assert not (world.work / "told").exists()


async def test_a_model_hook_asks_no_model(world, model):
    await run(world, "ls")
    world.config(hooks={SHELL: [{"id": "judge", "type": "prompt", "prompt": "Safe?"}]})
    assert "Left out: judge" in world.cli("replay").stdout and model.requests == []


async def test_a_cut_line_is_named_and_spoils_no_other(world):
    await run(world, "one", "two")
    file = recording(world)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n")[:-40])
    await run(world, "three")
    with file.open("a") as more:
        more.write('{"format": 1, "id": "x"}\n[]\n')
    result = replay(world)
    assert result["calls"] == 2
    assert f"{file}:2: this line is not replayed: it is cut or damaged." in result["diagnostics"]
    assert len(result["diagnostics"]) == 3


@pytest.mark.parametrize(
    ("text", "words", "said"),
    [
        (b'{"format": 2}', [], "a.jsonl:1: it has format 2, and this kward-host reads 1. Upgrade"),
        ('{"format": 1}'.encode("utf-16"), [], "UTF-16"),
        (b"", [], "There are no calls to replay"),
        (b"", ["missing"], "missing is no file or folder"),
        (b"", ["--save-test", "calls.py"], "would not find calls.py"),
    ],
)
def test_bad_input_is_refused_with_its_cause(world, text, words, said):
    done = world.cli("replay", world.write("a.jsonl", text), *words)
    assert done.returncode == 1 and said in done.stderr


async def test_a_draft_that_does_not_load_is_no_clean_result(world):
    await run(world, "ls")
    done = world.cli("replay", "--plugins", world.write("draft.rb", "Kward.plugin do |"))
    assert (done.returncode, done.stdout) == (1, "") and "No call is replayed until this is fixed" in done.stderr


async def test_since_and_id_choose_calls(world):
    _, second = await run(world, "one", "two")
    assert [replay(world, *words)["calls"] for words in (["--since", "1h"], ["--id", second.event_id[8:20]])] == [2, 1]
    assert "None of the 2 calls is from 2999-01-01 on" in world.cli("replay", "--since", "2999-01-01").stderr


def test_a_claude_code_transcript_is_a_history(world):
    def use(id, name, **given):
        content = [{"type": "text", "text": "Well."}, {"type": "tool_use", "id": id, "name": name, "input": given}]
        place = {"cwd": str(world.work), "sessionId": "s", "timestamp": "2026-01-01T10:00:00.000Z"}
        return {"type": "assistant", "message": {"role": "assistant", "content": content}, **place}

    lines = [{"type": "summary"}, use("1", "Bash", command="ls"), use("2", "Read", file_path=str(world.work / ".env"))]
    for name in ("first", "resumed"):
        world.write(f"projects/app/{name}.jsonl", "\n".join(map(json.dumps, lines)))
    world.write(world.work / ".env", "")
    world.config(kward_host={"rules": ["secrets"]})
    result = replay(world, world.root / "projects")
    assert (result["calls"], result["diagnostics"]) == (2, [])
    assert [each["payload"]["arguments"] for each in result["changes"]] == [{"path": ".env"}]


@pytest.mark.parametrize("file", ["s.jsonl", "s/subagents/agent-a.jsonl", "s/subagents/workflows/w/agent-a.jsonl"])
def test_a_transcript_is_judged_in_its_project_after_a_cd(world, file):
    use = {"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": "a.py", "content": ""}}
    line = {"type": "assistant", "message": {"content": [use]}, "cwd": f"{world.work}/src", "timestamp": "2026-01-01"}
    folder = "".join(each if each.isalnum() else "-" for each in str(world.work))
    world.python('p.hook("file_change_before", match={"path": "src/*"})(lambda e, ctx: ctx.deny("No."))')
    changes = replay(world, world.write(f"projects/{folder}/{file}", json.dumps(line)))["changes"]
    assert [each["payload"]["arguments"]["path"] for each in changes] == ["src/a.py"]


async def test_saved_calls_pass_as_a_test_until_the_guard_changes(world):
    await run(world, "ls", "make '''\"\\")
    await world.emit(command="make all")
    guard(world, "make")
    world.cli("replay", "--save-test", "test_calls.py")
    assert "2 passed" in world.cli("test", "test_calls.py").stdout
    guard(world, "other")
    assert world.cli("test", "test_calls.py").returncode == 1
    assert "exists already" in world.cli("replay", "--save-test", "test_calls.py").stderr


async def test_a_saved_test_can_stand_on_the_rules_alone(world):
    await run(world, "git push -f origin main")
    world.config(kward_host={"rules": ["git"]})
    world.cli("replay", "--save-test", "new/test_calls.py")
    assert "1 passed" in world.cli("test", "new/test_calls.py").stdout


async def test_no_test_is_saved_that_could_not_pass(world):
    await run(world, "ls")
    world.guard("false")
    assert "comes from hook, and a test loads only" in world.cli("replay", "--save-test", "test_calls.py").stderr
    assert not (world.work / "test_calls.py").exists()


def test_the_console_replays_what_was_tried_after_each_save(world, terminal):
    world.config()
    guard(world, "nothing")
    console = terminal()
    for line, end in (
        (f"/emit {SHELL} command=make", "allowed"),
        ("!echo $((6*7))", "42"),
        ("/replay on", "Each save"),
    ):
        console.ready()
        console.type(line)
        console.see(end)
    guard(world, "make")
    console.see("1 of 2 calls changes. /replay shows them.")
    console.type("/replay")
    console.see("allow -> deny  guard: No make.")
    assert not (world.kward / "host/recordings").exists()


def test_a_line_of_format_1_stays_readable(world):
    line = (
        '{"format":1,"id":"hookevt_1","time":"2026-01-01T10:00:00.000Z","event":"shell_command_before",'
        '"payload":{"command":"make"},"root":"/gone","verdict":{"decision":"deny","message":"No.","hook":"old",'
        '"rewrite":{},"steps":[{"event":"shell_command_before","hook":"old","decision":"deny","message":"No.",'
        '"payload":null,"metadata":null}]},"cwd":null,"context":{"workspace":{"root":"/gone"}},"native":{},'
        '"is_masked":false}'
    )
    assert changes(replay(world, world.write("a.jsonl", line))) == [("deny", "allow", "old")]


@pytest.mark.parametrize("live", ["sql", "sql/plugin.rb"])
async def test_a_changed_copy_is_replayed_without_the_plugin_that_it_would_replace(world, live):
    source = 'Kward.plugin(id: "sql", version: "1", api: 1) { |p| p.hook("%s", id: "sql") { |e| :deny if %s } }'
    world.plugin("sql/plugin.rb", source % (SHELL, 'e[:command] == "drop"'))
    draft = world.write("draft/plugin.rb", source % (SHELL, 'e[:command] == "truncate"')).parent
    await run(world, "drop", "truncate")
    result = replay(world, "--plugins", str(draft), "--without", str(world.plugins / live))
    assert changes(result) == [("deny", "allow", "sql"), ("allow", "deny", "sql")]
    done = world.cli("replay", "--without", str(world.plugins / "slq"))
    assert done.returncode == 1 and "slq is no plugin" in done.stderr
