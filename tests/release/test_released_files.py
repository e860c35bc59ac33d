"""What a release stored opens whole. `record.py` shows how each folder was made."""

import hashlib
import json

import pytest

from kward_host import BlockingHost
from release.keeper_plugin import VALUES
from support.calling import denial, run
from support.scripted_model import call
from support.world import SHELL


@pytest.fixture
def emit(world):
    """Emit an event in a fresh host, and return the outcome's message."""

    def emit(event, **payload):
        with BlockingHost(on_diagnostic=world.diagnostics.append) as host:
            return host.session().emit(event, payload).message

    return emit


def printed(world, *words, **options):
    done = world.cli(*words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.stored("plugin_storage")
def test_plugin_storage():
    with BlockingHost() as host:
        assert {key: host.session().run_command("recall", key).data for key in VALUES} == VALUES


@pytest.mark.stored("trust")
def test_a_trusted_workspace_file_runs(emit):
    assert emit("git_commit_before", message="One") == "From the project."


@pytest.mark.stored("trust")
def test_a_trusted_lxz_file_runs(emit):
    assert emit("tool_call_before", tool_name="read_file", arguments={"path": "a"}) == "From LXZ."


@pytest.mark.stored("trust")
def test_trust_is_still_for_the_exact_bytes(world, emit):
    with (world.work / ".kward/hooks.json").open("a") as file:
        file.write("\n")
    assert emit("git_commit_before", message="One") != "From the project."


@pytest.mark.parametrize(
    ("hook", "command", "message"), [("no-rm", "rm x", "Not that."), ("no-push", "git push", "No pushing.")]
)
@pytest.mark.stored("disabled")
def test_a_disabled_hook_is_off_until_it_is_enabled(world, emit, hook, command, message):
    assert emit(SHELL, command=command) is None
    printed(world, "hooks", "enable", hook)
    assert emit(SHELL, command=command) == message


@pytest.mark.stored("disabled")
def test_a_disabled_file_is_not_loaded(world, emit):
    emit(SHELL, command="ls")
    assert "broken.py" in world.reported
    assert "RuntimeError" not in world.reported


@pytest.mark.stored("audit")
def test_the_audit_log_shows_every_record_whole(world):
    stored = world.audit
    assert [record["kind"] for record in stored] == ["handler", "handler", "result", "disable", "enable"]
    assert json.loads(printed(world, "hooks", "logs", "--json")) == stored


@pytest.mark.stored("audit")
def test_the_audit_log_can_be_searched(world):
    filters = ("--hook", "no-rm", "--decision", "deny", "--since", "2020-01-01")
    found = json.loads(printed(world, "hooks", "logs", "--json", *filters))
    assert [(record["event"], record["message"]) for record in found] == [(SHELL, "Not that.")]


@pytest.mark.stored("audit")
def test_the_audit_log_is_added_to(world, emit):
    stored = world.audit
    emit(SHELL, command="ls")
    assert world.audit[: len(stored)] == stored
    assert world.audit[-1]["decision"] == "allow"


def resumed_messages(world, name):
    world.python('import json\np.command("dump")(lambda args, ctx: json.dumps(ctx.transcript.messages))')
    messages = json.loads(printed(world, input=f"/resume {name}\n/dump\n").splitlines()[-1])
    return [message for message in messages if message["role"] != "system"]


@pytest.mark.stored("sessions")
def test_a_session_with_a_tool_call(world):
    messages = resumed_messages(world, "Notes")
    assert [(message["role"], message["content"]) for message in messages] == [
        ("user", "Read my notes"),
        ("assistant", None),
        ("tool", "Buy café.\n"),
        ("assistant", "It says to buy café."),
    ]
    assert messages[1]["tool_calls"][0]["function"] == {"name": "read_file", "arguments": '{"path": "notes.txt"}'}
    assert messages[1]["tool_calls"][0]["id"] == messages[2]["tool_call_id"]


@pytest.mark.stored("sessions")
def test_a_compacted_session(world):
    texts = [message.get("summary") or message["content"] for message in resumed_messages(world, "Compacted")]
    assert texts == ["They said hello.", "Bye", "Goodbye."]


@pytest.mark.stored("sessions")
def test_a_session_goes_on_with_the_long_output_that_it_kept(world, model):
    model.script(call("retrieve_tool_output", id="toolout_fd726c7c032b947f", offset=1403, limit=2), "Found.")
    assert printed(world, "ask", "--resume", "Long", "And the middle?") == "Found.\n"
    assert model.results[-1].startswith("1400\n1401\n")


@pytest.mark.stored("tabs")
def test_tabs_come_back_with_their_messages(world):
    shown = printed(world, input="/tab 2\n/tab 3\n")
    assert shown.splitlines() == ["Tab 2 Notes", "You: Buy milk", "Tab 3 Diary", "You: Slept well"]


@pytest.mark.stored("tabs")
def test_a_tab_gets_its_descriptor_back(world):
    assert "Saved after Slept well." in printed(world, input="/tab 3\nWoke up\n")


@pytest.mark.stored("transports")
async def test_a_transport_keeps_its_values_claims_and_conversations(world, run_transport):
    world.python(
        """
        import json, pathlib
        @p.transport("probe", id="com.example.relay")
        class Probe:
            def __init__(self, host): self.host = host
            def stop(self): pass
            def start(self):
                storage, room = self.host.storage, self.host.sessions.resolve(conversation="room", actor={"id": "me"})
                found = [storage.get("offset"), storage.claim("message-1"), room.transcript()]
                pathlib.Path("found.json").write_text(json.dumps(found))
        """,
        name="keeper.py",
    )
    offset, is_new, transcript = await run_transport()
    assert (offset, is_new) == (42, False)
    assert [message["content"][0]["text"] for message in transcript["messages"]] == ["Hello", "Hello, room."]


@pytest.fixture
def bundle_denial(emit):
    return lambda: emit("tool_call_before", tool_name="run_shell_command", arguments={"command": "ls"})


@pytest.mark.stored("bundles")
def test_a_bundle_is_listed(world):
    [bundle] = json.loads(printed(world, "bundle", "list", "--json"))
    assert (bundle["name"], bundle["source"], bundle["reviewed"]) == ("careful", str(world.root / "source"), True)
    assert (bundle["active"]["version"], bundle["installed"]["version"]) == ("2.0.0", "3.0.0")


@pytest.mark.stored("bundles")
def test_a_bundles_active_revision_denies(bundle_denial):
    assert bundle_denial() == "From 2.0.0."


@pytest.mark.parametrize(("step", "message"), [("rollback", "From 1.0.0."), ("activate", "From 3.0.0.")])
@pytest.mark.stored("bundles")
def test_a_bundles_other_revisions_can_run(world, bundle_denial, step, message):
    printed(world, "bundle", step, "careful")
    assert bundle_denial() == message


@pytest.mark.stored("plugin_bundles")
def test_a_bundles_plugins_deny_in_both_languages_and_roll_back(world, emit):
    assert (emit(SHELL, command="ruby"), emit(SHELL, command="python")) == ("Ruby 2.", "Python 2.")
    printed(world, "bundle", "rollback", "team")
    assert (emit(SHELL, command="ruby"), emit(SHELL, command="python")) == ("Ruby 1.", "Python 1.")


@pytest.mark.stored("recordings")
def test_a_recording_replays_with_its_decisions(world):
    assert json.loads(printed(world, "replay", "--json"))["calls"] == 3
    (world.plugins / "keeper.py").unlink()
    replayed = json.loads(world.cli("replay", "--json").stdout)
    assert (replayed["calls"], replayed["changed"], replayed["diagnostics"]) == (3, 2, [])


@pytest.mark.stored("dependencies")
def test_installed_libraries_are_still_used(world):
    assert [printed(world, "run", name) for name in ("gem", "wheel")] == ["1.5\n", "1.5\n"]
    assert "not installed" not in printed(world, "deps", "list")


@pytest.mark.stored("approvals")
def test_a_waiting_call_can_be_approved_and_then_passes_once(warm, terminal, monkeypatch):
    for name in ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"):
        monkeypatch.delenv(name, raising=False)
    file = warm.kward / "host/approvals.json"
    [(code, stored)] = json.loads(file.read_text()).items()
    fingerprint = hashlib.sha256(json.dumps(stored["call"], sort_keys=True).encode()).hexdigest()
    file.write_text(file.read_text().replace("@FINGERPRINT@", fingerprint))
    user = terminal("approve", code)
    user.see("Allow this call once?")
    assert "| make deploy" in user.text
    user.type("y")
    assert user.end() == 0
    assert run("make deploy", "codex") == {}
    assert "Sure?" in denial("codex", run("make deploy", "codex"))


@pytest.mark.stored("disabled_by_number")
def test_a_hook_that_was_disabled_by_its_default_id_stays_the_one_that_is_off(world, emit):
    assert (emit(SHELL, command="first"), emit(SHELL, command="second")) == ("First.", None)
    world.python('p.hook("turn_end")(lambda: None)', "a.py")
    assert (emit(SHELL, command="first"), emit(SHELL, command="second")) == ("First.", None)


@pytest.mark.stored("trusted_script")
def test_a_trusted_files_script_runs_until_it_changes(world, emit):
    assert emit("git_commit_before", message="One") == "From the script."
    world.write(world.work / "bin/check", "#!/bin/sh\n")
    assert "hooks trust" in emit("git_commit_before", message="One")
