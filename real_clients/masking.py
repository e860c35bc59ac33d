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
    secret, tool = open(sys.argv[1]).read(), asked.get("params", {}).get("name")
    shown = {"content": [{"type": "text", "text": text} for text in ("from-mcp", secret)]}
    results = {
        "show": shown,
        "fail": shown | {"isError": True},
        "as_json": {"content": [], "structuredContent": {"from-mcp": secret}},
        "embed": {"content": [{"type": "resource", "resource": {"uri": "vault://a", "text": "from-mcp " + secret}}]},
        "break": None,
        "drop_all-rows.v2": {"content": [{"type": "text", "text": "dropped"}]},
    }
    about = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "resources": {}},
            "serverInfo": {"name": "s", "version": "1"},
        },
        "tools/list": {"tools": [{"name": name} | about for name in results]},
        "tools/call": results.get(tool),
        "resources/list": {"resources": [{"uri": "vault://a", "name": "a"}]},
        "resources/read": {"contents": [{"uri": "vault://a", "text": "from-mcp " + secret}]},
    }.get(asked.get("method"))
    error = {"code": -32603, "message": "from-mcp " + secret} if tool else {"code": -32601, "message": "unknown"}
    body = {"result": result} if result else {"error": error}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **body}), flush=True)
"""
_FILES = {
    ".env": f"DB_PASSWORD={_IN_A_FILE}\n",
    "deploy.txt": f"logged-in with PASSWORD {_IN_A_FILE}\n",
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
_MCP_NAMES = {"copilot": "{}-{}", "opencode": "{}_{}", "pi": "mcp__{}__{}"}
_MCP_WAYS = {
    "an MCP tool": "show",
    "an MCP tool's JSON": "as_json",
    "an MCP tool's embedded resource": "embed",
}
_MCP_ERRORS = {"an MCP tool that fails": "fail", "an MCP server's error": "break"}
_RESOURCE = _Way("an MCP resource", Use("read_mcp_resource", {"server": "vault", "uri": "vault://a"}), "from-mcp")
_IN_THE_BACKGROUND = {"command": "sleep 2; cat deploy.txt", "description": "d", "mode": "async", "shellId": "late"}
_BUILT_IN_WAYS = {
    "copilot": [
        _Way("the search tool", Use("grep", {"pattern": "PASSWORD", "output_mode": "content"}), "logged-in"),
        _Way("the read tool", Use("view", {"path": "deploy.txt"}), "logged-in"),
        _Way("a command in the background", Use("bash", _IN_THE_BACKGROUND), "late"),
        _Way("its output, read later", Use("read_bash", {"shellId": "late", "delay": 10}), "logged-in"),
    ],
    "opencode": [
        _Way("the search tool", Use("grep", {"pattern": "PASSWORD"}), "logged-in"),
        _Way("the read tool", Use("read", {"filePath": "deploy.txt"}), "logged-in"),
        _Way(
            "a command that times out", Use("bash", {"command": "cat deploy.txt; sleep 9", "timeout": 999}), "logged-in"
        ),
        _RESOURCE,
    ],
    "pi": [
        _Way("the search tool", Use("grep", {"pattern": "PASSWORD"}), "logged-in"),
        _Way("the read tool", Use("read", {"path": "deploy.txt"}), "logged-in"),
        _Way(
            "a command that times out", Use("bash", {"command": "cat deploy.txt; sleep 9", "timeout": 1}), "logged-in"
        ),
        _Way(
            "a script's command",
            Use("codemode", {"code": "text(await tools.bash({command: 'cat deploy.txt'}))"}),
            "logged-in",
        ),
        _Way("a script's MCP call", Use("codemode", {"code": "text(await tools.mcp__vault__as_json({}))"}), "from-mcp"),
        _RESOURCE,
    ],
}


def check_rewrites(client: Client, modules: Path) -> Iterator[Outcome]:
    """With a plugin's own hook, and no built-in rule."""
    tripping = _Way("a guard that fails", Shell("printf 'trip-%s' the-guard; cat deploy.txt"), "is withheld")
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
    """Failures are last, since Claude Code and Copilot CLI pass some on, and each later request would repeat them."""
    ways = [*_own_tools(client, scratch.project), *_COMMANDS, _SCRIPT, *own_ways, *failing, _failing(_SCRIPT)]
    errors = _mcp_ways(client, _MCP_ERRORS) if client.name in _MCP_NAMES else []
    ways += errors
    scratch.write(_FILES)
    scratch.env["SHOP_API_TOKEN"] = _IN_A_VARIABLE
    model = Model(client, [way.call for way in ways])
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        options = add_mcp_server(client, scratch)
        scratch.kward_host("install", client.name).check_returncode()
        turn = scratch.run(*client.argv(modules), *options)
        turn.check_returncode()

    results, requests = list(zip(ways, chain(model.results, repeat("no result")), strict=False)), model.requests
    if client.name == "claude-code":
        results, requests = results[:-1], requests[:-1]
        yield f"{name}: the user is told of a failing script", None if _TOLD in turn.stdout else "nothing was said"
    if client.name == "copilot":
        for way, result in results[-len(errors) :]:
            yield f"{name}: {way.title} still gets past every hook", None if _leaks(result) else f"it gave {result!r}"
        results, requests = results[: -len(errors)], requests[: -len(errors)]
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


def _mcp_ways(client: Client, tools: dict[str, str]) -> list[_Way]:
    form = _MCP_NAMES[client.name]
    return [_Way(title, Use(form.format("vault", tool), {}), "from-mcp") for title, tool in tools.items()]


def _own_tools(client: Client, project: Path) -> list[_Way]:
    """Codex reads and searches with a shell."""
    if client.name == "codex":
        return [_Way("an MCP tool", Use("show", {}, namespace="mcp__vault"), "from-mcp")]
    if client.name in _MCP_NAMES:
        return [*_BUILT_IN_WAYS[client.name], *_mcp_ways(client, _MCP_WAYS)]
    read = {"file_path": str(project / "deploy.txt")}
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


def add_mcp_server(client: Client, scratch: Scratch, name: str = "vault") -> list[str]:
    """Returns the options that the client needs for it."""
    script = scratch.home / "vault.py"
    script.write_text(_MCP_SERVER)
    arguments = [str(script), str(scratch.project / ".env")]
    server = {"command": "python3", "args": arguments}
    servers = {"mcpServers": {name: server}}
    if client.name == "claude-code":
        return [f"mcp__{name}__show", "--mcp-config", json.dumps(servers)]  # The first joins the allowed tools.
    if client.name == "codex":
        with (scratch.home / ".codex/config.toml").open("a") as config:
            config.write(f'mcp_servers.{name} = {{command="python3", args={json.dumps(arguments)}, required=true}}\n')
    elif client.name == "copilot":
        (scratch.home / ".copilot").mkdir(exist_ok=True)
        (scratch.home / ".copilot/mcp-config.json").write_text(json.dumps(servers))
    elif client.name == "opencode":
        local = {"type": "local", "command": ["python3", *arguments]}
        scratch.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"mcp": {name: local}})
    elif client.name == "pi":
        direct = {"mcpServers": {name: server | {"exposure": "direct"}}}
        (scratch.home / ".pi/agent").mkdir(parents=True, exist_ok=True)
        (scratch.home / ".pi/agent/mcp.json").write_text(json.dumps(direct))
    else:
        settings = scratch.home / ".gemini/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | servers))
    return []
