import copy
import itertools

import pytest

from kward_host import Decision, Host, HostError, Plugin
from support.world import SHELL, Approver, Listener, ran


async def decide(*replies, event=SHELL, payload=None, frontend=None, **host_options):
    """Each reply is a hook, named by its position: a value, a function, or one of those with the hook's options."""
    plugin = Plugin()
    for number, reply in enumerate(replies):
        reply, options = reply if isinstance(reply, tuple) else (reply, {})
        plugin.hook(event, id=str(number), **options)(reply if callable(reply) else lambda *_, reply=reply: reply)
    async with Host(home=None, plugins=[plugin], **host_options) as host:
        session = host.session()
        session.frontend = frontend or Listener()
        return await session.emit(event, payload or {"command": "ls"})


def rewrite(command):
    return Decision("modify", payload={"command": command})


def deny_rm(event, ctx):
    return ctx.deny("no rm") if "rm" in event["command"] else None


async def test_every_order_of_decisions_combines_by_kwards_rule():
    for words in itertools.permutations(("allow", "deny", "ask", "modify", "warn", "retry", "defer"), 3):
        outcome = await decide(*(Decision(word, f"{word}!") for word in words))
        reached = words[: words.index("deny") + 1] if "deny" in words else words
        winner = next((word for word in ("deny", "ask", "modify", "warn") if word in reached), "allow")
        assert (outcome.decision, outcome.message) == (winner, None if winner == "allow" else f"{winner}!")
        assert [run.decision for run in outcome.trace] == list(reached)
        assert outcome.allowed is bool(outcome) is (winner not in ("deny", "ask"))
        assert outcome.warnings == ["warn!"] * ("warn" in reached)


async def test_all_kinds_of_hook_take_their_turn_by_order_then_id(world):
    world.ruby('%w[b Z].each { |id| p.hook("x", id:, order: "2nd") { |e, ctx| ctx.modify(path: e[:path] + id) } }')
    world.python('p.hook("x", id="a", order=2)(lambda event, ctx: ctx.modify(path=event["path"] + "a"))')
    reply = """echo '{"decision": "modify", "payload": {"path": "c"}}'"""
    world.config(hooks={"x": [{"command": reply, "order": -1}, "true"]})
    outcome = await world.emit("x", path="")
    assert [(run.id, run.language) for run in outcome.trace] == [
        ("config:x:1", "command"), ("Z", "ruby"), ("a", "python"), ("b", "ruby"), ("config:x:2", "command"),
    ]  # fmt: skip
    assert outcome.payload == {"path": "cZab"}


async def test_only_modifiable_fields_change_and_objects_merge():
    changes = Decision("modify", payload={"tool_name": "other", "arguments": {"a": {"b": None}, "list": [3]}})
    payload = {"tool_name": "t", "arguments": {"a": {"b": 1, "c": 2}, "list": [1, 2]}}
    before = copy.deepcopy(payload)
    outcome = await decide(changes, event="tool_call_before", payload=payload)
    assert outcome.payload == {"tool_name": "t", "arguments": {"a": {"b": None, "c": 2}, "list": [3]}}
    assert payload == before


async def test_a_hook_runs_if_it_matches_the_first_or_the_current_payload():
    first, second, third = ({"match": {"command": command}} for command in ("ls", "one", "two"))
    outcome = await decide((None, third), rewrite("one"), rewrite("two"), (None, first), (None, second), (None, third))
    assert ran(outcome) == ["1", "2", "3", "5", "0"]  # A guard that only the final payload matches runs last.


@pytest.mark.parametrize(
    ("options", "trace", "allowed"),
    [
        ({}, "01", True),
        ({"recheck": True}, "010", False),
        ({"recheck": True, "match": {"command_regex": "rm"}}, "10", False),
    ],
)
async def test_only_a_recheck_sees_a_later_rewrite(options, trace, allowed):
    outcome = await decide((deny_rm, options), rewrite("rm x"))
    assert (ran(outcome), outcome.allowed) == (list(trace), allowed)


async def test_a_recheck_cannot_rewrite_and_is_spared_its_own_rewrite():
    prefix = (lambda event: rewrite("nice " + event["command"]), {"recheck": True})
    assert ran(await decide(prefix)) == ["0"]
    outcome = await decide(prefix, rewrite("make"))
    assert (outcome.payload, [run.applied for run in outcome.trace]) == ({"command": "make"}, [True, True, False])


@pytest.mark.parametrize("policy", ["allow", "warn", "deny", "ask"])
@pytest.mark.parametrize("reply", [lambda: 1 / 0, False, "block", {"ok": True}, {"decision": "modify", "payload": []}])
async def test_a_failure_becomes_the_policys_decision(policy, reply):
    outcome = await decide((reply, {"failure_policy": policy}))
    assert (outcome.decision, outcome.trace[0].failed) == (policy, True)
    assert outcome.trace[0].message.startswith("Hook 0 failed: ")
    assert ("kward-host hooks disable 0" in outcome.trace[0].message) == (policy in ("deny", "ask"))


async def test_nothing_else_in_a_reply_can_spoil_a_deny():
    reply = {"decision": "deny", "payload": object(), "metadata": float("nan")}
    assert (await decide((reply, {"failure_policy": "allow"}))).decision == "deny"


@pytest.mark.parametrize(("answer", "allowed"), [(True, True), (False, False), ("no", False), (None, False)])
async def test_the_approver_is_asked_once_and_sees_the_final_payload(answer, allowed):
    user = Approver(answer)
    outcome = await decide(Decision("ask", "one?"), Decision("ask", "two?"), rewrite("make"), frontend=user)
    assert (outcome.decision, outcome.allowed) == ("ask", allowed)
    assert [(each.payload, each.messages) for each in user.asked] == [({"command": "make"}, ["one?", "two?"])]


async def test_nobody_is_asked_after_a_deny_or_where_nothing_can_be_stopped():
    user = Approver(False)
    assert not await decide("ask", "deny", frontend=user)
    assert await decide("ask", event="shell_command_after", frontend=user)
    assert user.asked == []


async def test_an_approver_that_raises_has_said_no():
    class Broken(Listener):
        async def approve(self, request):
            raise RuntimeError("no screen")

    heard = []
    assert not await decide("ask", frontend=Broken(), on_diagnostic=heard.append)
    assert "no screen" in str(heard[0])


async def test_any_decision_may_carry_context(world):
    world.ruby('p.hook("x", order: 1) { |_, ctx| ctx.allow(context: "ruby") }')
    world.python('p.hook("x", order=2)(lambda _, ctx: ctx.warn(context=["one", "two"]))')
    world.config(hooks={"x": """echo '{"decision": "deny", "context": "sh"}'"""})
    assert (await world.emit("x")).context == ["ruby", "one", "two", "sh"]


async def test_an_observed_hook_runs_and_decides_nothing():
    config = {"kward_host": {"observe": ["0", "1", "2"]}}
    outcome = await decide(rewrite("x"), "deny", lambda: 1 / 0, None, config=config)
    assert (outcome.decision, outcome.payload) == ("allow", {"command": "ls"})
    assert [(run.decision, run.applied) for run in outcome.trace] == [
        ("modify", False), ("deny", False), ("deny", False), ("allow", True),
    ]  # fmt: skip


async def test_an_embedders_event_has_its_own_policy_and_fields():
    events = {"deploy": {"failure_policy": "deny", "modifiable_fields": ["zone"]}}
    changes = Decision("modify", payload={"zone": "b", "app": "other"})
    outcome = await decide(changes, lambda: 1 / 0, event="deploy", payload={"app": "x"}, events=events)
    assert (outcome.decision, outcome.payload) == ("deny", {"app": "x", "zone": "b"})
    with pytest.raises(HostError, match="Did you mean failure_policy"):
        Host(events={"deploy": {"failure_polcy": "deny"}})


@pytest.mark.parametrize("name", ["shell_comand_before", "before_shell_command", "Shell-Command-Before"])
async def test_a_near_miss_is_reported_for_a_hook_and_for_an_emit(world, name):
    await world.emit(name)
    world.python(f'p.hook("{name}")(lambda: None)')
    await world.emit()
    assert [f"Did you mean {SHELL}?" in str(each) for each in world.diagnostics] == [True, True]


async def test_a_hook_may_emit_but_not_without_end():
    plugin = Plugin()

    @plugin.hook("x", failure_policy="deny")
    async def again(event, ctx):
        inner = await session.emit("x")
        return ctx.deny(inner.message)

    async with Host(home=None, plugins=[plugin]) as host:
        session = host.session()
        assert "4 deep" in (await session.emit("x")).message


@pytest.mark.parametrize(("policy", "failed"), [("deny", "0"), ("ask", "01")])
async def test_the_way_out_is_in_the_message_and_not_in_the_reason(policy, failed):
    outcome = await decide(*[(lambda: 1 / 0, {"failure_policy": policy})] * 2)
    assert outcome.hints == [f"To go on without this hook: kward-host hooks disable {id} --for 15m" for id in failed]
    assert outcome.message == f"{outcome.reason}\n{outcome.hints[0]}" and "hooks disable" not in outcome.reason
