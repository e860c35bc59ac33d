"""A planted secret is in nothing that the host writes or says, in any spelling and at any place."""

import json
import random

import pytest

from kward_host import Host, HostError, Plugin, hide_secrets
from kward_host.base.errors import Diagnostic
from kward_host.base.home import Home
from kward_host.frontends.rpc.protocol import encode
from kward_host.frontends.shared.terminal.log import Log
from kward_host.frontends.shared.terminal.output import complain
from kward_host.frontends.shared.translation.approval_codes import ApprovalCodes, AskedCall
from kward_host.pipeline.origin import Origin
from support.made_up_secrets import SPELLINGS, keys, letters, password, private_key
from support.world import SHELL


@pytest.mark.parametrize("seed", range(3))
async def test_a_planted_secret_is_nowhere(world, monkeypatch, capsys, tmp_path, seed):
    chance, said = random.Random(seed), []
    runs, known = zip(*(password(chance) for _ in range(4)), strict=True)
    in_config, told, of_host, of_session = known
    (begin, end), body = private_key(chance)
    in_url, shaped = letters(chance, 14), keys(chance).values()
    traces = [*sum(runs, ()), in_url, *(key[-14:] for key in shaped), *(line[:14] for line in body)]

    def planted():
        spelt = [chance.choice(list(SPELLINGS.values()))(value) for value in known]
        key = chance.choice([str, json.dumps])("\n".join([begin, *body, end]))
        parts = [*spelt, chance.choice(list(shaped)), f"https://me:{in_url}@host/x", key]
        return "." * chance.choice([0, 1, 470, 490]) + chance.choice(" \n=").join(chance.sample(parts, len(parts)))

    plugin = Plugin(id="a", version="1", api=1)

    @plugin.hook(SHELL, id="talker")
    def talker(event, ctx):
        plugin.host.secret("token")
        hide_secrets([told])
        plugin.host.logger.info(planted())
        if event["raises"]:
            raise ValueError(planted())
        return ctx.modify({"command": planted()}, message=planted())

    monkeypatch.setenv("DEPLOY_TOKEN", of_host)
    config = {"kward_host": {"record": True}, "plugins": {"a": {"token": in_config}}}
    async with Host(plugins=[plugin], config=config, on_diagnostic=said.append) as host:
        session = host.session_from(Origin(env={"DB_PASSWORD": of_session}), tmp_path)
        for raises in (False, True) * 10:
            outcome = await session.emit(SHELL, {"command": planted(), planted(): 1, "raises": raises})
            said += outcome.warnings
            said += [str(HostError(planted())), encode({"result": [planted()]})]
            Log(chance.choice(["text", "json"])).diagnostic(Diagnostic(planted()))
            complain("error", planted())
            call = AskedCall("Codex", "/", "/", "Bash", {"command": planted()}, None, [["talker", planted()]])
            ApprovalCodes(Home.of_user()).use_or_issue(call, "id")

    home = Home.of_user()
    files = [*home.logs.iterdir(), *home.recordings.iterdir(), home.own / "approvals.json"]
    places = {path.name: path.read_text() for path in files} | {"said": repr(said), "printed": capsys.readouterr().err}
    assert len(places) == 5 and all(places.values())
    assert [(place, trace) for place, text in places.items() for trace in traces if trace in text] == []


def test_an_approval_shows_a_command_that_poses_as_a_password(world):
    codes, command = ApprovalCodes(Home.of_user()), "echo http://a:b;reboot;@c"
    code, _ = codes.use_or_issue(AskedCall("Codex", "/", "/", "Bash", {"command": command}, None, []), "id")
    assert codes.waiting_call(code).tool_input == {"command": command}


@pytest.mark.parametrize("command", [("bundle", "install"), ("hooks",)])
def test_an_error_of_the_command_line_has_no_password(world, command):
    word = letters(random.Random(1), 14)
    said = world.cli(*command, f"ftp://me:{word}@127.0.0.1/x").stderr
    assert "[REDACTED]" in said and word not in said
