import asyncio
import http.client
import socket
import stat

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from kward_host import HookApp, HostError
from kward_host.base import extras
from kward_host.base.limits import EVENT_BYTES, MIB
from support.serving import BEARER, DENY, GUARD, TOKEN, client_of, decide, in_process, shell_event
from support.world import children

READING = ["", "events", "metrics", "api/hooks/list", "page/state", "page/history", "no-such-route"]
CHANGING = ["api/hooks/toggle", "api/hooks/reload", "api/hooks/save", "page/switch"]
DECIDING = ["hooks/kward", "hooks/claude-code", "page/try"]


@pytest.mark.parametrize(
    "wrong", ["", "Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", b"Bearer \xff"]
)
async def test_every_route_but_health_needs_the_token(world, wrong):
    async with in_process(world, allow_changes=True) as client:
        for path in READING + CHANGING + DECIDING:
            method = "GET" if path in READING else "POST"
            reply = await client.request(method, f"{path}?token={TOKEN}", headers={"Authorization": wrong})
            assert reply.status_code == 401 and reply.headers["www-authenticate"].startswith("Bearer"), path
            assert str(world.work) not in reply.text


async def test_health_needs_no_token_and_takes_any_name(world):
    async with in_process(world) as client:
        assert (await client.get("health", headers={"Authorization": "", "Host": "any.example"})).status_code == 200


async def test_the_tokens_scheme_may_be_in_lower_case(world):
    async with in_process(world) as client:
        assert (await client.get("", headers={"Authorization": f"bearer  {TOKEN}"})).status_code == 200


async def test_a_wrong_route_or_method_is_named(world):
    async with in_process(world) as client:
        assert "Did you mean /hooks/kward?" in (await client.post("hook/kward")).json()["error"]
        assert (await client.get("hooks/kward")).status_code == 405


async def test_error_statuses_are_counted(world):
    async with in_process(world) as client:
        for _ in range(2):
            await client.get("metrics", headers={"Authorization": ""})
        assert 'kward_host_refused_total{status="401"} 2' in (await client.get("metrics")).text


async def test_routes_that_change_things_are_off_unless_asked_for(world):
    async with in_process(world) as client:
        for path in CHANGING:
            reply = await client.post(path, json={})
            assert reply.status_code == 403 and "--allow-changes" in reply.json()["error"]


async def test_host_and_origin_are_checked(world):
    cases = [
        ("localhost:9393", None, 200),
        ("[::1]:9393", "http://[::1]:9393", 200),
        ("10.1.2.3", None, 200),
        ("Policy.Example.:443", "https://policy.example", 200),
        ("127.0.0.1:9393", "https://policy.example", 200),  # Behind a proxy that rewrites Host.
        ("other.example", None, 403),
        ("other.example", "http://other.example", 403),
        ("policy.example.other.example", None, 403),
        ("localhost:1@other.example", None, 403),
        ("", None, 403),
        ("localhost:9393", "http://localhost:3000", 403),
        ("localhost:9393", "http://10.1.2.3", 403),
        ("localhost:9393", "null", 403),
    ]
    async with in_process(world, allow_hosts=["policy.example"]) as client:
        for host, origin, status in cases:
            reply = await client.get("metrics", headers={"Host": host} | ({"Origin": origin} if origin else {}))
            assert reply.status_code == status, (host, origin)


def test_a_body_is_capped_whether_or_not_it_says_its_size(serve):
    server = serve()
    connection = http.client.HTTPConnection(server.http.base_url.netloc.decode())
    connection.request("POST", "/hooks/kward", headers=BEARER | {"Content-Length": str(EVENT_BYTES + 1)})
    assert connection.getresponse().status == 413
    connection.close()
    reply = server.http.post("hooks/claude-code", content=(b" " * MIB for _ in range(EVENT_BYTES // MIB + 1)))
    assert reply.status_code == 413 and "32 MiB" in reply.text


def test_a_token_is_made_once_and_kept_private(world):
    path = world.kward / "host/token"
    HookApp(on_diagnostic=world.diagnostics.append)
    token = path.read_text().strip()
    HookApp(on_diagnostic=world.diagnostics.append)
    assert path.read_text().strip() == token and len(token) == 64
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_first_start_says_where_the_token_is_and_that_there_is_no_hook(world, serve):
    server = serve(KWARD_HOST_TOKEN=None)
    path = world.kward / "host/token"
    token = path.read_text().strip()
    assert "no hook to serve" in server.log and str(path) in server.log and token not in server.log
    assert server.http.get("metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 200


def test_a_token_file_saved_on_windows_outranks_the_variable(world, serve):
    token = "another-token-of-the-tests"
    server = serve("--token-file", world.write("saved on windows", f"\ufeff{token}\r\n".encode()))
    assert server.http.get("metrics", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert server.http.get("metrics").status_code == 401
    assert "Other users can open" in server.log


def test_a_port_that_is_taken_names_the_options(world):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = world.cli("serve", "--port", other.getsockname()[1])
    assert taken.returncode == 1 and "already in use. See --bind and --port." in taken.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"token": ""}, "at least 16"),
        ({"token": f'"{TOKEN}"'}, "without quotes"),
        ({"home": None}, "nowhere to keep a token"),
        ({"only": ["pyton"]}, "Did you mean python?"),
        ({"only": "python"}, "a list"),
        ({"allow_hosts": ["https://policy.example/"]}, "the name alone"),
        ({"workspace": "nowhere"}, "does not exist"),
    ],
)
def test_a_bad_option_names_its_cause(world, options, cause):
    with pytest.raises(HostError, match=cause):
        HookApp(**options)


def test_an_empty_variable_or_a_missing_extra_stops_the_start(world, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_TOKEN", "")
    with pytest.raises(HostError, match="KWARD_HOST_TOKEN must be"):
        HookApp()
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(HostError, match=r"extra \[serve\]"):
        HookApp()


async def test_the_app_works_under_a_prefix_with_no_lifespan(world):
    world.ruby(GUARD)
    before, app = children(), HookApp(token=TOKEN)
    async with client_of(Starlette(routes=[Mount("/team/policy", app)]), "http://localhost/team/policy/") as client:
        assert await decide(client, shell_event("rm")) == DENY
        assert (await client.get("health", headers={"Authorization": ""})).status_code == 200
        async with app:
            assert len(children() - before) == 1
    assert children() == before


async def test_a_servers_lifespan_starts_and_stops_the_hooks(world):
    world.ruby(GUARD)
    before, seen = children(), []

    async def note(message):
        seen.append((message["type"], len(children() - before)))

    await HookApp(token=TOKEN)({"type": "lifespan"}, lambda: asyncio.sleep(0), note)
    assert seen == [("lifespan.startup.complete", 1), ("lifespan.shutdown.complete", 0)]
