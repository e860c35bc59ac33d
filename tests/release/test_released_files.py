"""What a release stored opens whole. `record.py` shows how each folder was made."""

import json

import pytest

from kward_host import BlockingHost
from release.keeper_plugin import VALUES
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


def test_plugin_storage(restore):
    restore("plugin_storage")
    with BlockingHost() as host:
        assert {key: host.session().run_command("recall", key).data for key in VALUES} == VALUES


def test_a_trusted_workspace_file_runs(restore, emit):
    restore("trust")
    assert emit("git_commit_before", message="One") == "From the project."


def test_a_trusted_lxz_file_runs(restore, emit):
    restore("trust")
    assert emit("tool_call_before", tool_name="read_file", arguments={"path": "a"}) == "From LXZ."


def test_trust_is_still_for_the_exact_bytes(world, restore, emit):
    restore("trust")
    with (world.work / ".kward/hooks.json").open("a") as file:
        file.write("\n")
    assert emit("git_commit_before", message="One") is None


@pytest.mark.parametrize(
    ("hook", "command", "denial"), [("no-rm", "rm x", "Not that."), ("no-push", "git push", "No pushing.")]
)
def test_a_disabled_hook_is_off_until_it_is_enabled(world, restore, emit, hook, command, denial):
    restore("disabled")
    assert emit(SHELL, command=command) is None
    printed(world, "hooks", "enable", hook)
    assert emit(SHELL, command=command) == denial


def test_a_disabled_file_is_not_loaded(world, restore, emit):
    restore("disabled")
    emit(SHELL, command="ls")
    assert "broken.py" in world.reported
    assert "RuntimeError" not in world.reported


def test_the_audit_log_shows_every_record_whole(world, restore):
    restore("audit")
    stored = world.audit
    assert [record["kind"] for record in stored] == ["handler", "handler", "result", "disable", "enable"]
    assert json.loads(printed(world, "hooks", "logs", "--json")) == stored


def test_the_audit_log_can_be_searched(world, restore):
    restore("audit")
    filters = ("--hook", "no-rm", "--decision", "deny", "--since", "2020-01-01")
    found = json.loads(printed(world, "hooks", "logs", "--json", *filters))
    assert [(record["event"], record["message"]) for record in found] == [(SHELL, "Not that.")]


def test_the_audit_log_is_added_to(world, restore, emit):
    restore("audit")
    stored = world.audit
    emit(SHELL, command="ls")
    assert world.audit[: len(stored)] == stored
    assert world.audit[-1]["decision"] == "allow"


def resumed_messages(world, name):
    world.python('import json\np.command("dump")(lambda args, ctx: json.dumps(ctx.transcript.messages))')
    messages = json.loads(printed(world, input=f"/resume {name}\n/dump\n").splitlines()[-1])
    return [message for message in messages if message["role"] != "system"]


def test_a_session_with_a_tool_call(world, restore):
    restore("sessions")
    messages = resumed_messages(world, "Notes")
    assert [(message["role"], message["content"]) for message in messages] == [
        ("user", "Read my notes"),
        ("assistant", None),
        ("tool", "Buy café.\n"),
        ("assistant", "It says to buy café."),
    ]
    assert messages[1]["tool_calls"][0]["function"] == {"name": "read_file", "arguments": '{"path": "notes.txt"}'}
    assert messages[1]["tool_calls"][0]["id"] == messages[2]["tool_call_id"]


def test_a_compacted_session(world, restore):
    restore("sessions")
    texts = [message.get("summary") or message["content"] for message in resumed_messages(world, "Compacted")]
    assert texts == ["They said hello.", "Bye", "Goodbye."]


def test_a_session_goes_on_with_the_long_output_that_it_kept(world, restore, model):
    restore("sessions")
    model.script(call("retrieve_tool_output", id="toolout_fd726c7c032b947f", offset=1403, limit=2), "Found.")
    assert printed(world, "ask", "--resume", "Long", "And the middle?") == "Found.\n"
    assert model.results[-1].startswith("1400\n1401\n")


def test_tabs_come_back_with_their_messages(world, restore):
    restore("tabs")
    shown = printed(world, input="/tab 2\n/tab 3\n")
    assert shown.splitlines() == ["Tab 2 Notes", "You: Buy milk", "Tab 3 Diary", "You: Slept well"]


def test_a_tab_gets_its_descriptor_back(world, restore):
    restore("tabs")
    assert "Saved after Slept well." in printed(world, input="/tab 3\nWoke up\n")


async def test_a_transport_keeps_its_values_claims_and_conversations(world, restore, run_transport):
    restore("transports")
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
def bundle_denial(restore, emit):
    restore("bundles")
    return lambda: emit("tool_call_before", tool_name="run_shell_command", arguments={"command": "ls"})


def test_a_bundle_is_listed(world, restore):
    restore("bundles")
    [bundle] = json.loads(printed(world, "bundle", "list", "--json"))
    assert (bundle["name"], bundle["source"], bundle["reviewed"]) == ("careful", str(world.root / "source"), True)
    assert (bundle["active"]["version"], bundle["installed"]["version"]) == ("2.0.0", "3.0.0")


def test_a_bundles_active_revision_denies(bundle_denial):
    assert bundle_denial() == "From 2.0.0."


@pytest.mark.parametrize(("step", "denial"), [("rollback", "From 1.0.0."), ("activate", "From 3.0.0.")])
def test_a_bundles_other_revisions_can_run(world, bundle_denial, step, denial):
    printed(world, "bundle", step, "careful")
    assert bundle_denial() == denial
