"""How each real client is started, and the words in which its model speaks to it."""

from __future__ import annotations

import json
import platform
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PATCHING_MODEL = "gpt-5.4"
_PLATFORM = f"{sys.platform}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"  # As npm's packages spell it.


@dataclass(frozen=True)
class Shell:
    command: str


@dataclass(frozen=True)
class Write:
    path: str
    line: str


@dataclass(frozen=True)
class Use:
    """Any tool, in the client's own words. Text for `arguments` is the input of one of Codex's freeform tools."""

    tool: str
    arguments: Json | str
    namespace: str | None = None  # Codex keeps each MCP server's tools in one.


Call = Shell | Write | Use


class Client(ABC):
    name: str  # As `kward-host install` spells it.
    package: str
    version: str
    endpoint: str
    also_installs: tuple[str, ...] = ()  # Other packages of npm's that it needs.

    @abstractmethod
    def configure(self, home: Path, url: str) -> dict[str, str]:
        """Point the client at the model, with all its other traffic off. Returns the variables that it needs."""

    @abstractmethod
    def argv(self, modules: Path) -> list[str]:
        """One headless turn, with the tools approved, so that only a hook can stop them."""

    @abstractmethod
    def usual_tool(self, call: Shell | Write) -> Use:
        """The call that the client's model would make for this job."""

    def with_model(self, name: str) -> list[str]:
        """The options that choose another model, to which it may offer other tools."""
        return ["--model", name]

    def reply(self, call: Call | None, number: int) -> str:
        """The event stream that asks for `call`, or that ends the turn."""
        return self.stream(self.usual_tool(call) if isinstance(call, Shell | Write) else call, number)

    @abstractmethod
    def stream(self, use: Use | None, number: int) -> str:
        """`reply`, for a call in the client's own words."""

    @abstractmethod
    def offered(self, request: Json) -> dict[str, list[str]]:
        """The tools that a request offers the model, each with its parameters."""

    @abstractmethod
    def results(self, request: Json) -> list[str]:
        """The tool results in a request, oldest first."""


class ClaudeCode(Client):
    name, package, version = "claude-code", "@anthropic-ai/claude-code", "2.1.358"
    endpoint = "/v1/messages"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        switches = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_TELEMETRY",
        ]
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"} | dict.fromkeys(switches, "1")

    def argv(self, modules: Path) -> list[str]:
        # Without its install script, `.bin/claude` is a stub. The program is in the package for this platform.
        program = min(modules.glob(f"{self.package}-*/claude"))
        options = "-p go --output-format stream-json --verbose --permission-mode manual --allowedTools"
        return [str(program), *options.split(), "Bash,Monitor,Write,Edit,NotebookEdit,Read,Grep,Glob"]

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("Bash", {"command": call.command})
        return Use("Write", {"file_path": call.path, "content": f"{call.line}\n"})

    def offered(self, request: Json) -> dict[str, list[str]]:
        return {tool["name"]: _parameters(tool.get("input_schema")) for tool in request.get("tools", ())}

    def stream(self, use: Use | None, number: int) -> str:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "done"}
        if use:
            block = {"type": "tool_use", "id": f"t{number}", "name": use.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(use.arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
        return _named_events(
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if use else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )

    def results(self, request: Json) -> list[str]:
        blocks = [each for turn in request["messages"] if isinstance(turn["content"], list) for each in turn["content"]]
        return [str(block["content"]) for block in blocks if block["type"] == "tool_result"]


class Codex(Client):
    name, package, version = "codex", "@openai/codex", "0.177.3"
    endpoint = "/v1/responses"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        off = "plugins remote_plugin apps daemon_auto_start daemon_updates api_key_model_discovery model_catalog_lookup"
        lines = [
            'model = "gpt-5.5"',  # Codex offers `apply_patch` only to a model that it knows.
            'model_provider = "mock"',
            f'model_providers.mock = {{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}',
            "check_for_update_on_startup = false",
            'web_search = "disabled"',
            "analytics.enabled = false",
            "feedback.enabled = false",
            'otel.metrics_exporter = "none"',
            *(f"features.{feature} = false" for feature in off.split()),
        ]
        _save(home / ".codex/config.toml", "\n".join(lines))
        return {"MOCK_KEY": "dummy"}

    def argv(self, modules: Path) -> list[str]:
        # The flag stands in for a user who has trusted the hook under /hooks.
        options = "exec --json --dangerously-bypass-hook-trust -s workspace-write go"
        return [str(modules / ".bin/codex"), *options.split()]

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("exec_command", {"cmd": call.command})
        return Use("apply_patch", f"*** Begin Patch\n*** Add File: {call.path}\n+{call.line}\n*** End Patch\n")

    def offered(self, request: Json) -> dict[str, list[str]]:
        """The input and a namespace may hold tools, and a tool that the provider runs has only a type."""
        listed = [tool for holder in (request, *request["input"]) for tool in holder.get("tools", ())]
        tools = [inner for tool in listed for inner in tool.get("tools", [tool])]
        return {tool.get("name", tool["type"]): _parameters(tool.get("parameters")) for tool in tools}

    def stream(self, use: Use | None, number: int) -> str:
        item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
        if use and isinstance(use.arguments, str):
            item = {"type": "custom_tool_call", "call_id": f"c{number}", "name": use.tool, "input": use.arguments}
        elif use:
            arguments = json.dumps(use.arguments)
            item = {"type": "function_call", "call_id": f"c{number}", "name": use.tool, "arguments": arguments}
            item |= {"namespace": use.namespace} if use.namespace else {}
        return _named_events(
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}"}},
        )

    def results(self, request: Json) -> list[str]:
        return [str(item["output"]) for item in request["input"] if item.get("type", "").endswith("_call_output")]


class Gemini(Client):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"
    endpoint = "/v1beta/models/gemini-2.5-flash:streamGenerateContent"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        _save(home / ".gemini/settings.json", json.dumps(settings))
        switches = dict.fromkeys(["GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"], "true")
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"} | switches

    def argv(self, modules: Path) -> list[str]:
        options = "-m gemini-2.5-flash -p go -o stream-json --approval-mode yolo"
        return [str(modules / ".bin/gemini"), *options.split()]

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("run_shell_command", {"command": call.command})
        return Use("write_file", {"file_path": call.path, "content": f"{call.line}\n"})

    def offered(self, request: Json) -> dict[str, list[str]]:
        tools = [tool for group in request.get("tools", ()) for tool in group.get("functionDeclarations", ())]
        return {tool["name"]: _parameters(tool.get("parametersJsonSchema")) for tool in tools}

    def stream(self, use: Use | None, number: int) -> str:
        part: Json = {"functionCall": {"name": use.tool, "args": use.arguments}} if use else {"text": "done"}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"

    def results(self, request: Json) -> list[str]:
        parts = [part for turn in request["contents"] for part in turn["parts"]]
        return [str(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]


class _ChatCompletions(Client):
    """A client whose model speaks OpenAI's chat completions."""

    endpoint = "/v1/chat/completions"

    def offered(self, request: Json) -> dict[str, list[str]]:
        tools = [tool[tool["type"]] for tool in request.get("tools", ())]
        return {tool["name"]: _parameters(tool.get("parameters")) for tool in tools}

    def stream(self, use: Use | None, number: int) -> str:
        delta: Json = {"role": "assistant", "content": "done"}
        if use:
            call: Json = {"type": "function", "function": {"name": use.tool, "arguments": json.dumps(use.arguments)}}
            if isinstance(use.arguments, str):
                call = {"type": "custom", "custom": {"name": use.tool, "input": use.arguments}}
            delta = {"role": "assistant", "tool_calls": [{"index": 0, "id": f"call_{number}"} | call]}
        choices = [{"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if use else "stop"}]
        head = {"id": f"r{number}", "object": "chat.completion.chunk", "model": "mock", "created": 1}
        chunks = [json.dumps(head | {"choices": [{"index": 0} | choice]}) for choice in choices]
        return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])

    def results(self, request: Json) -> list[str]:
        return [str(message["content"]) for message in request["messages"] if message["role"] == "tool"]


class Copilot(_ChatCompletions):
    name, package, version = "copilot", "@github/copilot", "1.0.102"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        switches = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_ALLOW_ALL": "true"}
        return {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "mock"} | switches

    def argv(self, modules: Path) -> list[str]:
        return [str(min(modules.glob(f"{self.package}-*/copilot"))), "-p", "go", "--allow-all"]

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("bash", {"command": call.command, "description": "d"})
        return Use("create", {"path": call.path, "file_text": f"{call.line}\n"})


class Opencode(_ChatCompletions):
    name, package, version = "opencode", "opencode-ai", "1.19.5"

    def configure(self, home: Path, url: str) -> dict[str, str]:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"mock": {}, "gpt-5.4": {}},
        }
        quiet = {"autoupdate": False, "share": "disabled", "lsp": False, "formatter": False, "permission": "allow"}
        settings = quiet | {"enabled_providers": ["m"], "model": "m/mock", "provider": {"m": provider}}
        _save(home / ".config/opencode/opencode.json", json.dumps(settings))
        self.skip_download(home / ".config/opencode")
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def skip_download(self, folder: Path) -> None:
        """It fetches its plugins' library into each folder of settings that does not seem to have it."""
        needs = {"dependencies": {"@opencode-ai/plugin": self.version}}
        (folder / "node_modules").mkdir(parents=True, exist_ok=True)
        _save(folder / "package.json", json.dumps(needs))
        _save(folder / "package-lock.json", json.dumps({"packages": {"": needs}}))

    def argv(self, modules: Path) -> list[str]:
        return [str(min(modules.glob("opencode-*-*/bin/opencode"))), "run", "go"]

    def with_model(self, name: str) -> list[str]:
        return super().with_model(f"m/{name}")

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("bash", {"command": call.command, "description": "d"})
        return Use("write", {"filePath": call.path, "content": f"{call.line}\n"})


class Pi(_ChatCompletions):
    name, package, version = "pi", "@earendil-works/pi-coding-agent", "1.11.0"
    also_installs = (f"node-{_PLATFORM}@22",)

    def configure(self, home: Path, url: str) -> dict[str, str]:
        models = [{"id": "mock"}, {"id": "gpt-5.4"}]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": models}
        _save(home / ".pi/agent/models.json", json.dumps({"providers": {"m": provider}}))
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_SKIP_VERSION_CHECK": "1"}

    def argv(self, modules: Path) -> list[str]:
        script = modules / self.package / json.loads((modules / self.package / "package.json").read_text())["bin"]["pi"]
        tools = "read,bash,edit,write,grep,find,ls,powershell,codemode,tool_search,mcp__*,*_mcp_resource*"
        options = f"--provider m --model mock --tools {tools} -p go"
        return [str(modules / f"node-{_PLATFORM}/bin/node"), str(script), *options.split()]

    def usual_tool(self, call: Shell | Write) -> Use:
        if isinstance(call, Shell):
            return Use("bash", {"command": call.command})
        return Use("write", {"path": call.path, "content": f"{call.line}\n"})


def patch_call(client_name: str, body: str) -> Use:
    """A call of `apply_patch`, which Copilot CLI and opencode offer only to a model like `PATCHING_MODEL`."""
    patch = f"*** Begin Patch\n{body}\n*** End Patch\n"
    return Use("apply_patch", {"patchText": patch} if client_name == "opencode" else patch)


CLIENTS: dict[str, Client] = {
    client.name: client for client in (ClaudeCode(), Codex(), Gemini(), Copilot(), Opencode(), Pi())
}


def _parameters(schema: Json | None) -> list[str]:
    return list((schema or {}).get("properties", ()))


def _named_events(*events: Json) -> str:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")
