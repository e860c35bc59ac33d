import base64
import json
import random
import re
import subprocess
import threading
from types import SimpleNamespace

import pytest
from pylsp_jsonrpc.exceptions import JsonRpcException

from kward_host.base.limits import EVENT_BYTES
from kward_host.frontends.rpc.framing import BadFrame, Decoder, frame
from support.editor import Editor
from support.scripted_model import Status, call
from support.world import CLI

PNG = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"\x89PNG").decode(), "name": "a.png"}
PLUGIN = """
    puts "noise on stdout"
    schema = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] }
    p.command("count", description: "Count", schema:, positionals: ["count"]) do |args, ctx|
      ctx.say("counting"); ctx.ui.progress(id: "c", message: "half", percent: 50)
      ctx.result(message: "to #{args["count"]}", data: { api_key: "k", note: "Bearer abc", input_tokens: 3 })
    end
    p.command("pick") do |_, ctx|
      question = { question: "Q?", header: "H", options: [{ label: "x", description: "X" }, { label: "y", description: "Y" }] }
      [ctx.ui.select("Which?", %w[a b]), ctx.ui.confirm("Sure?"), ctx.ui.question([question])].to_json
    end
    p.command("sys") { |text, ctx| ctx.say("on it"); ctx.request_turn(system: text); nil }
    p.command("fail") { |text, ctx| ctx.say("lost"); text == "arg" ? raise(ArgumentError, "bad") : nil.nope }
    p.action("ping", description: "Ping") { |_, ctx| ctx.result(data: { id: ctx.session_id }) }
    p.tool("look_up", description: "Look") { |args, ctx| ctx.say("looking"); args["item_id"] }
    p.status("state", order: 5) { { text: "v1", tooltip: "tip" } }
    p.on_shutdown { File.write("stopped", "") }
    p.hook("shell_command_before") { |e, ctx| ctx.modify(command: "#{e.payload[:command]} hooked") }
    p.hook("shell_command_before") { |e, ctx| ctx.ask("Risky.") if e.payload[:command].include?("risky") }
    p.hook("turn_start") { |e, ctx| ctx.deny("No.") if e.payload[:input] == "refused" }
"""


@pytest.fixture
def editor(world):
    started = []

    def start():
        started.append(Editor())
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture
def plugin(world):
    return world.ruby(PLUGIN, id="com.x")


@pytest.fixture
def rpc(plugin, editor):
    return editor()


@pytest.fixture
def session(rpc):
    return rpc.open(name="Work")


def error_of(rpc, method, **params):
    with pytest.raises(JsonRpcException) as caught:
        rpc(method, **params)
    return caught.value.code, caught.value.message


def kinds(events):
    return [kind for kind, _ in events]


def test_initialize_says_what_is_supported(rpc):
    able = rpc("initialize")["capabilities"]
    assert able["plugins"]["identified"] == [{"id": "com.x", "version": "1", "apiVersion": "1"}]
    assert (
        len(able["pluginChats"]["methods"]) == 11
        and able["memory"]["supported"] is able["pluginChats"]["supported"] is False
    )


def test_a_session_gets_its_footer_and_commands(rpc, session):
    segment = {"id": "com.x/state", "text": "v1", "tooltip": "tip", "priority": "normal", "order": 5}
    assert rpc.next("ui/footer") == {"sessionId": session["id"], "text": "v1", "segments": [segment]}
    listed = rpc("commands/list")["commands"][0]
    assert (listed["name"], listed["typed"], listed["positionals"], listed["pluginId"]) == (
        "count",
        True,
        ["count"],
        "com.x",
    )


def test_a_command_runs_directly_and_as_a_turn(rpc, session):
    result = {"message": "to 3", "data": {"api_key": "[REDACTED]", "note": "Bearer [REDACTED]", "input_tokens": 3}}
    assert rpc("commands/run", name="/count", arguments={"count": 3}) == {
        "command": "count",
        "output": ["counting"],
        "result": result,
    }
    assert rpc.next("ui/progress") == {
        "sessionId": session["id"],
        "id": "c",
        "message": "half",
        "percent": 50,
        "done": False,
    }
    assert rpc.finished(rpc("turns/start", input="/count 3")) == [
        ("turnQueued", {"status": "queued"}),
        ("turnStarted", {"status": "running"}),
        ("pluginCommandResult", {"command": "count", "result": result}),
        ("assistantDelta", {"delta": "counting\nto 3"}),
        ("answer", {"content": "counting\nto 3"}),
        ("turnFinished", {"status": "completed", "error": None}),
    ]


def test_actions_are_listed_and_run(rpc, session):
    assert rpc("pluginActions/list")["actions"][0]["id"] == "com.x/ping"
    assert rpc("pluginActions/run", id="com.x/ping")["result"] == {"data": {"id": session["persistentId"]}}


def test_a_command_can_ask_only_within_a_turn(rpc, session):
    assert rpc("commands/run", name="pick")["result"] == "[null,false,null]"
    turn = rpc("turns/start", input="/pick")
    asked = rpc.next("ui/request", kind="select")
    assert asked["payload"] == {"title": "Which?", "message": None, "options": [{"label": v, "value": v} for v in "ab"]}
    assert rpc("ui/answerRequest", requestId="unknown", value="a") == {"ok": True}
    rpc("ui/answerRequest", requestId=asked["requestId"], value="b")
    rpc("ui/answerRequest", requestId=rpc.next("ui/request", kind="confirm")["requestId"], value="yes")
    asked = rpc.next("ui/question")
    assert asked["questions"][0]["options"][0] == {"label": "x", "description": "X"}
    rpc("ui/answerQuestion", questionRequestId=asked["questionRequestId"], answers=[{"question": "Q?", "answer": "y"}])
    assert json.loads(dict(rpc.finished(turn))["answer"]["content"]) == [
        "b",
        False,
        [{"question": "Q?", "answer": "y"}],
    ]


def test_running_and_queued_turns_are_cancelled(rpc, session):
    waiting, queued = rpc("turns/start", input="/pick"), rpc("turns/start", input="/pick")
    rpc.next("ui/request", kind="select")
    assert [turn["status"] for turn in rpc("turns/listActive")["turns"]] == ["running", "queued"]
    assert rpc("turns/cancel", turnId=queued["id"])["status"] == "canceled"
    assert rpc("turns/cancel", turnId=waiting["id"])["cancelRequested"] is True
    assert rpc.finished(waiting)[-2:] == [
        ("turnCancelRequested", {}),
        ("turnFinished", {"status": "canceled", "error": None}),
    ]


def test_each_error_has_kwards_code(rpc, session):
    failed = rpc.finished(rpc("turns/start", input="/fail"))
    assert kinds(failed)[2:] == ["error", "turnFinished"] and failed[2][1]["code"] == "NoMethodError"
    assert error_of(rpc, "commands/run", name="fail", arguments="arg")[0] == -32602
    assert error_of(rpc, "commands/run", name="fail")[0] == -32603
    assert error_of(rpc, "commands/run", name="count", arguments="x")[0] == -32602
    assert error_of(rpc, "commands/run", name="cont") == (-32602, "Unknown plugin command: cont. Did you mean count?")
    assert error_of(rpc, "commands/run") == (-32603, 'key not found: "name"')
    assert error_of(rpc, "commands/list", sessionId="x") == (-32603, "Unknown session: x")
    assert error_of(rpc, "memory/list") == (-32601, "Method not found: memory/list")
    assert "No model is set" in dict(rpc.finished(rpc("turns/start", input="/unknown")))["error"]["message"]


def test_a_broken_reload_is_refused_and_a_sound_one_shows(plugin, rpc, session):
    source = plugin.read_text()
    plugin.write_text("Kward.plugin do")
    assert "The reload is refused" in error_of(rpc, "runtime/reload")[1]
    plugin.write_text(source.replace("v1", "v2"))
    assert rpc("runtime/reload") == {"ok": True, "message": "Resources reloaded."}
    assert [footer["text"] for footer in rpc.all("ui/footer")] == ["v1", "v2"]


def test_shutdown_stops_the_plugins_and_saves_no_empty_session(world, rpc):
    rpc.open()
    assert rpc("shutdown") == {"ok": True} and rpc.process.wait(30) == 0
    assert (world.work / "stopped").exists() and not list(world.kward.glob("host/sessions/*/*"))


@pytest.fixture
def tool_turn(model, rpc, session):
    """A finished turn with a retry and four tool calls, of which the second was not approved."""
    shell = [call("run_shell_command", command=f"echo {word}") for word in ("risky", "plain")]
    model.script(
        Status(500), [*shell, call("look_up", item_id="i7"), call("write_file", path="a", content="x\n")], "done"
    )
    turn = rpc(
        "turns/start", input="go", options={"approvalMode": "ask"}, attachments=[PNG], context={"activeFile": "a.rb"}
    )
    asked = []
    for approved in (True, "yes", True, True):
        asked.append(rpc.next("tool/approvalRequested"))
        rpc("ui/answerRequest", requestId=asked[-1]["approvalRequestId"], value=True)
        rpc("tool/answerApproval", approvalRequestId=asked[-1]["approvalRequestId"], approved=approved)
    return SimpleNamespace(id=turn["id"], events=rpc.finished(turn), asked=asked, first_call=shell[0])


def test_an_approval_shows_the_rewritten_call(tool_turn):
    assert {key: tool_turn.asked[0][key] for key in ("toolCallId", "toolName", "args", "messages")} == {
        "toolCallId": tool_turn.first_call["id"],
        "toolName": "bash",
        "args": {"command": "echo risky hooked", "timeout": 30},
        "messages": ["Risky."],
    }


def test_a_turns_events_tell_each_tool_call(model, tool_turn, rpc):
    events = tool_turn.events
    assert kinds(events) == [
        *("turnQueued", "turnStarted", "modelRetry", "assistantMessage", *["toolCall", "toolUpdate", "toolResult"] * 4),
        *("assistantDelta", "assistantMessage", "answer", "turnFinished"),
    ]
    results = [payload for kind, payload in events if kind == "toolResult"]
    assert "risky hooked" in results[0]["content"] and results[1]["result"]["isError"]
    assert (results[2]["args"], results[2]["metadata"]["source"]) == ({"itemId": "i7"}, "plugin")
    assert results[3]["result"]["changedFiles"] == ["a"] and results[3]["result"]["diff"].endswith("+x")
    assert dict(events)["modelRetry"]["maxAttempts"] == 3 and rpc.all("hook/message") == [{"message": "looking"}]
    assert re.search(r"Active file: a\.rb.*data:image/png", json.dumps(model.requests[0]["messages"][1]))
    assert [each["sequence"] for each in rpc("turns/events", turnId=tool_turn.id, afterSequence=18)["events"]] == [
        19,
        20,
    ]


def test_the_client_hears_what_hooks_decided(tool_turn, rpc):
    assert rpc.all("hook/event")[1]["result"] == {
        "decision": "ask",
        "warnings": [],
        "messages": ["Risky."],
        "decisionCount": 2,
    }
    assert len(rpc("hooks/logs", limit=2)["records"]) == 2


def test_a_tool_call_and_a_turn_are_declined(model, rpc, session):
    model.script(call("run_shell_command", command="touch risky"), "refused")
    assert dict(rpc.finished(rpc("turns/start", input="again")))["toolResult"]["content"] == "Declined: Risky."
    assert kinds(rpc.finished(rpc("turns/start", input="refused"))) == ["turnQueued", "turnStarted", "turnFinished"]
    assert rpc.next("ui/notification")["message"] == "Declined: No."


def test_a_command_requests_a_turn_with_the_clients_options(model, rpc, session):
    model.script("oui")
    events = rpc.finished(
        rpc("turns/start", input="/sys French", options={"allowedTools": ["look_up"], "model": {"id": "m2"}})
    )
    assert kinds(events)[2:] == ["assistantDelta", "assistantDelta", "assistantMessage", "answer", "turnFinished"]
    assert (model.tools(), model.requests[-1]["model"]) == (["look_up"], "m2")


def test_input_during_a_turn_steers_it(model, rpc, session):
    model.script(["a", pause := threading.Event()], "steered")
    turn = rpc("turns/start", input="slow")
    rpc.next("turn/event", turnId=turn["id"], type="assistantDelta")
    assert rpc("runtime/state")["isStreaming"] and rpc("turns/start", input="also")["id"] == turn["id"]
    pause.set()
    assert {"turnSteered", "steeringApplied"} <= set(kinds(rpc.finished(turn)))


def test_bad_turn_options_are_refused(model, rpc, session):
    for params in (
        {"options": {"allowedTool": []}},
        {"streamingBehavior": "steer"},
        {"attachments": [PNG | {"data": "!"}]},
    ):
        assert error_of(rpc, "turns/start", input="x", **params)[0] == -32602


def test_the_runtime_describes_itself(tool_turn, rpc):
    stats = rpc("runtime/stats")
    assert (stats["toolCalls"], stats["toolResults"], stats["contextUsage"]["tokens"]) == (4, 4, 15)
    assert (
        rpc("models/list")["models"][0]["id"] == "scripted"
        and rpc("tools/list")["tools"][-1]["function"]["name"] == "look_up"
    )


def test_a_transcript_is_the_same_after_a_resume(tool_turn, rpc, session):
    messages = rpc("sessions/transcript")["messages"]
    assert messages[0]["content"] == [
        {"type": "text", "text": "go"},
        {"type": "image", "data": PNG["data"], "mimeType": "image/png", "alt": "a.png"},
    ]
    assert messages[1]["content"][0]["name"] == "bash" and messages[5]["details"]["changedFiles"] == ["a"]
    assert rpc("sessions/close") == {"closed": True}
    resumed = rpc("sessions/resume", path=session["path"])
    assert (resumed["persistentId"], resumed["name"], resumed["resumed"]) == (session["persistentId"], "Work", True)
    assert rpc("sessions/transcript", sessionId=resumed["id"])["messages"] == messages


def test_the_client_hears_of_a_guard_that_did_not_load_and_gets_the_last_session(world, editor):
    world.plugin("broken.py", "raise ValueError('oops')")
    world.config(sessions={"auto_resume": True})
    rpc = editor()
    empty, named = rpc.open(), rpc.open(name="Kept")
    assert "broken.py:1" in rpc.next("ui/notification", level="error")["message"]
    assert error_of(rpc, "runtime/state", sessionId=empty["id"])[1].startswith("Unknown session")
    assert rpc.open()["persistentId"] == named["persistentId"] != rpc.open(resumeLast=False)["persistentId"]
    assert error_of(rpc, "sessions/create", workspaceRoot="/no/such")[0] == -32603


def test_a_plugin_chat_talks_to_the_model_and_pages(world, model, editor, either):
    plugin = either(
        """
        chat = Class.new do
          attr_reader :messages
          def initialize(host) = (@host, @messages = host, host.storage.get("messages") || [])
          def transcript_page(limit:, before:) = { messages: messages.last(limit), has_more: true, next_before: "b#{before}" }
          def submit(input, display_input:, cancellation:)
            @messages << { role: "user", content: input }
            delta = ->(text) { yield Kward::Events::AssistantDelta.new(delta: text) }
            @messages << @host.client.chat(@messages, on_assistant_delta: delta, cancellation:, max_tokens: 9)
            @host.storage.put("messages", @messages)
            yield Kward::Events::AssistantMessage.new(message: @messages.last)
            yield Kward::Events::Answer.new(content: "#{@host.surface} #{@host.scope_key} #{@host.client.current_model}")
          end
        end
        p.tab_type("talk", id: "com.x.talk", rpc: true) { |host| chat.new(host) }
        p.tab_type("private", id: "com.x.private") { |host| chat.new(host) }
        """,
        """
        @p.tab_type("private", id="com.x.private")
        @p.tab_type("talk", id="com.x.talk", rpc=True)
        class Chat:
            def __init__(self, host):
                self.host, self.messages = host, host.storage.get("messages") or []
            def transcript_page(self, limit, before):
                return {"messages": self.messages[-limit:], "has_more": True, "next_before": f"b{before}"}
            def submit(self, input):
                self.messages.append({"role": "user", "content": input})
                for event in self.host.client.chat(self.messages, max_tokens=9):
                    yield event
                self.messages.append(event["message"])
                self.host.storage.put("messages", self.messages)
                yield {"type": "answer", "content": f"{self.host.surface} {self.host.scope_key} {self.host.client.current_model}"}
        """,
    )
    rpc = editor()
    assert rpc("pluginChats/list") == {"chats": [{"id": "com.x.talk", "name": "talk", "title": "Talk"}]}
    assert error_of(rpc, "pluginChats/open", typeId="com.x.private")[0] == -32602
    chat = rpc("pluginChats/open", typeId="com.x.talk")
    assert chat == {"id": "com.x.talk:4c1029697ee35871", "name": "talk", "title": "Talk", "subscribed": False}
    rpc.session = {"chatId": chat["id"]}
    rpc("pluginChats/subscribe")
    model.script(["h", "i"], Status(400, "no good"), ["slow", never := threading.Event()])
    answer = {"role": "assistant", "content": [{"type": "text", "text": "hi"}]}
    assert rpc.finished(rpc("pluginChats/turns/start", input="hello"), "pluginChat/event")[2:] == [
        *(("assistantDelta", {"delta": letter}) for letter in "hi"),
        ("assistantMessage", {"message": answer}),
        ("answer", {"content": "rpc owner scripted"}),
        ("turnFinished", {"status": "completed"}),
    ]
    assert 9 in model.requests[0].values() and "tools" not in model.requests[0]
    _, end = rpc.finished(rpc("pluginChats/turns/start", input="x"), "pluginChat/event")[-1]
    assert end["status"] == "failed" and "no good" in end["error"]["message"]
    turn = rpc("pluginChats/turns/start", input="x")
    rpc.next("pluginChat/event", turnId=turn["id"], type="assistantDelta")
    rpc("pluginChats/turns/cancel", turnId=turn["id"])
    assert rpc.finished(turn, "pluginChat/event")[-1] == ("turnFinished", {"status": "canceled"})
    never.set()

    plugin.write_text(plugin.read_text().replace('"b', '"new'))
    rpc("runtime/reload", sessionId=rpc("sessions/create")["id"])
    page = rpc("pluginChats/transcript", limit=1, before=7)
    assert (page["messages"], page["hasMore"], page["nextBefore"]) == ([answer], True, "new7")


def test_bad_frames_get_errors_and_the_next_is_answered(world):
    def request(**fields):
        return frame(json.dumps({"jsonrpc": "2.0", "method": "models/list", **fields}).encode())

    sent = [
        (frame(b"{oops"), -32700),
        (frame(b"\xff"), -32700),
        (frame(b"[" * 100_000), -32700),
        (frame(b"[]"), -32600),
        (request(id=1, jsonrpc="1.0"), -32600),
        (request(id=2, params=[]), -32602),
        (b'{"jsonrpc": "2.0", "id": 3, "method": "initialize"}\n', -32600),
        (request(id="sk-0123456789").replace(b"Content-Length", b"X: y\ncontent-length").replace(b"\r", b""), None),
        (b"Content-Length: many\r\n\r\n{}", -32600),
        (request() + frame(b" " * (EVENT_BYTES + 1)), -32600),
        (request(id=4), None),
    ]
    done = subprocess.run([*CLI, "rpc"], input=b"".join(data for data, _ in sent), capture_output=True, check=True)
    replies = [json.loads(body) for body in Decoder().feed(done.stdout)]
    assert [reply.get("error", {}).get("code") for reply in replies] == [code for _, code in sent]
    assert (replies[7]["id"], replies[-1]["result"], done.stderr) == ("sk-0123456789", {"models": []}, b"")


def test_frames_survive_any_cuts_and_any_noise_between_them():
    chance = random.Random(1)
    for _ in range(300):
        bodies = [chance.choice([chance.randbytes(chance.randrange(40)), frame(b"x")]) for _ in range(4)]
        noise = [chance.choice([b"", b"", b"\r\n", b"junk", b"A: b\r\n\r\n", b"x" * 20_000]) for _ in bodies]
        data, decoder, found = b"".join(n + frame(body) for n, body in zip(noise, bodies, strict=True)), Decoder(), []
        while data:
            cut = chance.choice([1, 7, 9000])
            found, data = [*found, *decoder.feed(data[:cut])], data[cut:]
        assert [each for each in found if not isinstance(each, BadFrame)] == bodies
        assert len(found) - len(bodies) == sum(bool(each.strip()) for each in noise)
