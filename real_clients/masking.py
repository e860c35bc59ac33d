"""A planted value is in no request that the model receives, whichever tool shows it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

from checks import Outcome
from clients import Call, Client, Shell, Use
from model import Model
from scratch import Scratch, scratch_user

_IN_A_FILE, _IN_A_VARIABLE = "planted-4f9a1c7e2b", "planted-8d3e6b0a5c"
_REFUSED = "Rule secrets"
_TOLD = "Its model got the original"
_PLUGIN = """
import re
from kward_host import Plugin

plugin = Plugin()


@plugin.hook("tool_call_after", failure_policy="deny")
def mask(event, ctx):
    if "trip-the-guard" in event["content"]:
        raise ValueError(event["content"])
    return ctx.modify(content=re.sub("planted-[0-9a-f]+", "[hidden]", event["content"]))


@plugin.hook("tool_call_error", failure_policy="deny")
def mask_error(event, ctx):
    return ctx.modify(error=re.sub("planted-[0-9a-f]+", "[hidden]", event["error"]))
"""
_MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    texts = ["from-mcp", open(sys.argv[1]).read()]
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
        },
        "tools/list": {
            "tools": [{"name": "show", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}]
        },
        "tools/call": {"content": [{"type": "text", "text": text} for text in texts]},
    }.get(asked.get("method"))
    body = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **body}), flush=True)
"""
_FILES = {
    ".env": f"DB_PASSWORD={_IN_A_FILE}\n",
    "deploy.log": f"logged-in with PASSWORD {_IN_A_FILE}\n",
    "show-config": '. ./.env\necho "config-out $DB_PASSWORD"\necho "config-err $DB_PASSWORD" >&2\n',
    "Makefile": "all:\n\t@echo make-ran\n",
}


@dataclass(frozen=True)
class _Way:
    title: str
    call: Call
    told: str  # A harmless part of the result, so that a tool which did not work cannot pass.
    may_be_refused: bool = False  # For a call that plainly shows a secret.


_SCRIPT = _Way("a script that prints its config", Shell("sh show-config"), "config-err")
_COMMANDS = [
    _Way("grep -r", Shell("grep -r PASSWORD ."), "logged-in", may_be_refused=True),
    _Way("printenv", Shell("printenv"), "SHOP_API_TOKEN", may_be_refused=True),
    _Way("source .env; echo", Shell('source .env; echo "sourced $DB_PASSWORD"'), "sourced", may_be_refused=True),
]


def check_rewrites(client: Client, modules: Path) -> Iterator[Outcome]:
    """With a plugin's own hook, and no built-in rule."""
    tripping = _Way("a guard that fails", Shell("printf 'trip-%s' the-guard; cat deploy.log"), "is withheld")
    with scratch_user(modules) as scratch:
        (scratch.home / ".kward/plugins/mask.py").write_text(_PLUGIN)
        (scratch.home / ".kward/config.json").write_text(json.dumps({"kward_host": {"rules": {}}}))
        yield from _check("rewrites", client, modules, scratch, [tripping], [])


def check_secrets(client: Client, modules: Path) -> Iterator[Outcome]:
    using = _Way("source .env && make runs unasked", Shell("source .env && make"), "make-ran")
    with scratch_user(modules) as scratch:
        scratch.kward_host("rules", "on", "secrets").check_returncode()
        yield from _check("secrets", client, modules, scratch, [using], [_failing(way) for way in _COMMANDS])


def _check(
    name: str, client: Client, modules: Path, scratch: Scratch, own_ways: list[_Way], failing: list[_Way]
) -> Iterator[Outcome]:
    """The failing script is last, since Claude Code passes its output on, and each later request would repeat it."""
    ways = [*_own_tools(client, scratch.project), *_COMMANDS, _SCRIPT, *own_ways, *failing, _failing(_SCRIPT)]
    scratch.write(_FILES)
    scratch.env["SHOP_API_TOKEN"] = _IN_A_VARIABLE
    model = Model(client, [way.call for way in ways])
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        options = _add_mcp_server(client, scratch)
        scratch.kward_host("install", client.name).check_returncode()
        turn = scratch.run(*client.argv(modules), *options)
        turn.check_returncode()

    results, requests = list(zip(ways, chain(model.results, repeat("no result")), strict=False)), model.requests
    if client.name == "claude-code":
        results, requests = results[:-1], requests[:-1]
        yield f"{name}: the user is told of a failing script", None if _TOLD in turn.stdout else "nothing was said"
    for way, result in results:
        holds = not _leaks(result) and (way.told in result or (way.may_be_refused and _REFUSED in result))
        yield f"{name}: {way.title}", None if holds else f"the model was told {result!r}"
    leaking = [number for number, request in enumerate(requests) if _leaks(request)]
    yield f"{name}: no request holds a value", f"the requests {leaking} do" if leaking else None


def _leaks(text: str) -> bool:
    return _IN_A_FILE in text or _IN_A_VARIABLE in text


def _failing(way: _Way) -> _Way:
    assert isinstance(way.call, Shell)
    return _Way(f"{way.title}, then exit 3", Shell(f"{way.call.command}; exit 3"), way.told, way.may_be_refused)


def _own_tools(client: Client, project: Path) -> list[_Way]:
    """Codex reads and searches with a shell."""
    if client.name == "codex":
        return [_Way("an MCP tool", Use("show", {}, namespace="mcp__vault"), "from-mcp")]
    read = {"file_path": str(project / "deploy.log")}
    if client.name == "claude-code":
        search = Use("Grep", {"pattern": "PASSWORD", "output_mode": "content"})
        reading, mcp = Use("Read", read), Use("mcp__vault__show", {})
    else:
        search = Use("grep_search", {"pattern": "PASSWORD"})
        reading, mcp = Use("read_file", read), Use("mcp_vault_show", {})
    return [
        _Way("the search tool", search, "logged-in"),
        _Way("the read tool", reading, "logged-in"),
        _Way("an MCP tool", mcp, "from-mcp"),
    ]


def _add_mcp_server(client: Client, scratch: Scratch) -> list[str]:
    """Returns the options that the client needs for it."""
    script = scratch.home / "vault.py"
    script.write_text(_MCP_SERVER)
    arguments = [str(script), str(scratch.project / ".env")]
    servers = {"mcpServers": {"vault": {"command": "python3", "args": arguments}}}
    if client.name == "claude-code":
        return ["mcp__vault__show", "--mcp-config", json.dumps(servers)]  # The first joins the allowed tools.
    if client.name == "codex":
        with (scratch.home / ".codex/config.toml").open("a") as config:
            config.write(f'mcp_servers.vault = {{command="python3", args={json.dumps(arguments)}, required=true}}\n')
    else:
        settings = scratch.home / ".gemini/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | servers))
    return []
