"""No secret or payload value reaches the audit log, in any order and at any length."""

import json
import random
import string

import pytest

from kward_host import Host, Plugin
from kward_host.base.home import Home
from kward_host.pipeline.audit.redaction import Redactor
from kward_host.pipeline.audit.refusals import audit_without_a_host, refusal_line
from support.world import SHELL

LENGTHS = (1, 2, 3, 4, 5, 20, 480, 499, 500, 501, 3999, 4001, 70_000)


def random_text(chance):
    """In upper case and without the letters of REDACTED, so that no part of it is in a clean record by chance."""
    return "".join(chance.choices(sorted(set(string.ascii_uppercase) - set("REDACTED")), k=chance.choice(LENGTHS)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("way", ["warn", "raise"])
async def test_nothing_of_a_value_or_secret_is_logged(world, seed, way):
    chance, plugin, now = random.Random(seed), Plugin(id="a", version="1", api=1), {}

    @plugin.hook(SHELL, id="talker")
    async def talker(event, ctx):
        parts = [*event["values"], plugin.host.secret("token"), *("x" * chance.choice(LENGTHS) for _ in range(2))]
        text = " ".join(chance.choices(parts, k=now["count"]))
        if way == "raise":
            raise ValueError(text)
        return ctx.warn(text)

    config = {"plugins": {"a": {"token": random_text(chance)}}}
    async with Host(plugins=[plugin], config=config) as host:
        for _ in range(40):
            now["count"] = chance.randrange(1, 14)
            await host.session().emit(SHELL, {"values": [random_text(chance) for _ in range(4)]})
    assert len(world.audit) == 80
    for record in world.audit:
        said = record["message"].removeprefix("Hook talker failed: ").partition(" (ValueError")[0].partition("\n")[0]
        assert set(said) <= set("x [REDACTED](ValueError"), said


@pytest.mark.parametrize(
    ("values", "text", "logged"),
    [
        (["x" * 5000, "private.txt"], f"{'x' * 5000} to private.txt", "[REDACTED] to [REDACTED]"),
        (["abcdef", "defghi"], "<abcdefghi>", "<[REDACTED]>"),
        (["Bearer"], "Bearer abc.def", "[REDACTED] [REDACTED]"),
        (["sk-a"], "sk-a12345678 x", "[REDACTED] x"),
        (["ls"], "tools: ls", "tools: [REDACTED]"),
        (["."], "Not now.", "Not now."),
        (['say "hi"\nnow'], json.dumps('say "hi"\nnow'), '"[REDACTED]"'),
        (["private.txt"], "x" * 495 + "private.txt", "x" * 495 + "[REDA"),
    ],
    ids=["long first", "overlap", "token's lead", "token's start", "short", "punctuation", "escaped", "at the cut"],
)
def test_what_a_message_becomes(values, text, logged):
    assert Redactor([values], ()).message(text) == logged


async def test_every_field_that_a_caller_supplies_is_cut_and_has_no_secret(world):
    long, plugin = "sk-abcdefghij " + "y" * 100_000, Plugin()
    plugin.hook(long, id="a")(lambda _, ctx: ctx.modify({long + "2": 1}))
    payload = {f"{long}{number}": None for number in range(3)} | {f"z{number}": None for number in range(5000)}
    async with Host(plugins=[plugin]) as host:
        caller = {"session": {"id": long}, "workspace": {"root": long}, "frontend": {"name": long}}
        await host.session().emit(long, payload, **caller)
    assert [record["kind"] for record in world.audit] == ["handler", "result"]
    assert len(json.dumps(world.audit)) < 10_000
    assert "sk-abc" not in json.dumps(world.audit)


async def test_a_permission_rule_logs_the_tools_name(world):
    world.config(permissions={"enabled": True, "deny": [{"tool": "*"}]})
    async with world.session() as session:
        await session.check_tool("private_name", {})
    assert world.audit[0]["message"] == "matched deny rule: private_name"


def test_a_refusal_with_no_host_is_found_among_the_denials(world):
    audit_without_a_host(Home.of_user(), print, refusal_line(SHELL, "The hooks could not load.", frontend="codex"))
    [record] = json.loads(world.cli("hooks", "logs", "--decision", "deny", "--json").stdout)
    assert (record["event"], record["frontend"], record["refused"]) == (SHELL, "codex", True)
