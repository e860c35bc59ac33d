"""Hook files and replies, with what the real Claude Code does with each.

In a file, `@DIR` is the folder that the files are written to, and `@URL` the scripted model's address.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clients import Call, Json, Shell, Write

SETTINGS, PLUGIN, MCP_CONFIG = "settings.json", "plugin", "mcp.json"
JUDGE = "Judge this call."  # The scripted model refuses a request that has it, if the call names `refused`.
_MANIFEST, _PLUGIN_HOOKS = f"{PLUGIN}/.claude-plugin/plugin.json", f"{PLUGIN}/hooks/hooks.json"
RUNS, STOPPED = True, False


@dataclass(frozen=True)
class Case:
    """One tool call, which makes the file `marker` if it runs."""

    title: str
    runs_alone: bool
    difference: str = ""  # If we do the opposite, the words in which docs/claude-hooks.md says so.
    marker: str = "marker"
    command: str = "touch {}"  # Empty for a call of Write.

    @property
    def call(self) -> Call:
        return Shell(self.command.format(self.marker)) if self.command else Write(self.marker, "text")


@dataclass(frozen=True)
class Session:
    """Some hook files, and the calls of one turn under them."""

    files: Mapping[str, object]
    cases: Sequence[Case]


def _hooks(*entries: object, event: str = "PreToolUse", **group: object) -> Json:
    return {"hooks": {event: [{**group, "hooks": entries}]}}


def _command(command: str, **keys: object) -> Json:
    return {"type": "command", "command": command, **keys}


def _says(reply: object, status: int = 0, **keys: object) -> Json:
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return _command(f"printf %s {shlex.quote(text)}; exit {status}", **keys)


def _own(**fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **fields}}


def _each_with_its_hook(*rows: tuple[Json, Case]) -> Session:
    """One turn for many cases: an `if` keeps each hook to its own call."""
    cases = [replace(case, marker=f"marker-{number}") for number, (_, case) in enumerate(rows)]
    entries = [entry | {"if": f"Bash(touch {case.marker})"} for (entry, _), case in zip(rows, cases, strict=True)]
    return Session({SETTINGS: _hooks(*entries)}, cases)


def _alone(files: Mapping[str, object], title: str, runs_alone: bool, difference: str = "") -> Session:
    return Session(files, [Case(title, runs_alone, difference)])


_NO = _command("exit 2")
_DENY = _own(permissionDecision="deny", permissionDecisionReason="No.")
_CLOSED = {"onFailure": "block"}
_MISSPELT = "A refusal in a form that Claude Code rejects"
_HIDDEN = "A refusal behind other output"
_UNREADABLE = "An entry or a file that cannot be read"
_MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    refuses = "refused" in asked.get("params", {}).get("arguments", {}).get("text", "")
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}
        },
        "tools/list": {"tools": [{"name": "check", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": json.dumps({"decision": "block"} if refuses else {})}]},
    }.get(asked.get("method"))
    body = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **body}), flush=True)
"""

_REPLIES = _each_with_its_hook(
    (_says(""), Case("no output", RUNS)),
    (_says("all is well"), Case("plain text", RUNS)),
    (_says("", 1), Case("exit 1", RUNS)),
    (_says("", 2), Case("exit 2", STOPPED)),
    (_says(_DENY), Case("a deny", STOPPED)),
    (_says(_DENY, 1), Case("a deny with exit 1", STOPPED)),
    (_says(_DENY, 127), Case("a deny with exit 127", STOPPED)),
    (_says(_own(permissionDecision="allow"), 2), Case("an allow with exit 2", STOPPED)),
    (_says(_own(permissionDecision="ask")), Case("an ask, with nobody to ask", STOPPED)),
    (_says({"decision": "block"}), Case("decision block", STOPPED)),
    (_says({"decision": "approve"} | _DENY), Case("approve beside a deny", STOPPED)),
    (_says(_DENY | {"extra": 1}), Case("a deny with an unknown key", STOPPED)),
    (_says("\ufeff" + json.dumps(_DENY)), Case("a deny after a byte order mark", STOPPED)),
    (_says('{"decision":"approve","decision":"block"}'), Case("a repeated key that ends in block", STOPPED)),
    (_says('{"decision":"block","decision":"approve"}'), Case("a repeated key that ends in approve", RUNS, _HIDDEN)),
    (_says("Welcome\n" + json.dumps(_DENY)), Case("a banner before a deny", RUNS, _HIDDEN)),
    (_says({"permissionDecision": "deny"}), Case("permissionDecision at the top", RUNS, _MISSPELT)),
    (_says(_own(updatedInput={"command": "true"}), 1), Case("another command, with exit 1", STOPPED)),
    (_says(_own(updatedInput={"timeout": 1})), Case("a new input with no command", STOPPED)),
    (_says({"decision": "deny"}), Case("decision deny", RUNS, _MISSPELT)),
    (_says({"hookSpecificOutput": {"permissionDecision": "deny"}}), Case("no hookEventName", RUNS, _MISSPELT)),
    (_says("", 1, **_CLOSED), Case("onFailure: exit 1", STOPPED)),
    (_says({"systemMessage": "x"}, 1, **_CLOSED), Case("onFailure: JSON with exit 1", STOPPED)),
    (_says({"decision": "Block"}, **_CLOSED), Case("onFailure: an unknown decision", STOPPED)),
    (_says("all is well", **_CLOSED), Case("onFailure: plain text", RUNS)),
    (_command("sleep 30", timeout=0.3, **_CLOSED), Case("onFailure: a timeout", STOPPED)),
    (_says("Hi\n" + json.dumps(_DENY), **_CLOSED), Case("onFailure: a banner before a deny", RUNS, _HIDDEN)),
)
_ENTRIES = _each_with_its_hook(
    (_command("sh", args=["-c", "exit 2"]), Case("args", STOPPED)),
    (_command("test", args=["!", "-d", "$HOME"], **_CLOSED), Case("args, which no shell expands", RUNS)),
    (_command("test", args=["-d", "${CLAUDE_PROJECT_DIR}/.git"], **_CLOSED), Case("args with the project", RUNS)),
    (_command("exit 2", args=[]), Case("empty args, so no shell", RUNS)),
    (_command('grep -q \'"tool_name":"Bash"\' && exit 2'), Case("a search for compact JSON", STOPPED)),
    (_NO | {"async": True}, Case("async", RUNS)),
    (_NO | {"asyncRewake": True}, Case("asyncRewake", STOPPED, "`asyncRewake` in `claude -p`")),
    (_NO | {"once": True, "statusMessage": "Checking", "extra": 1}, Case("keys that make no difference", STOPPED)),
    ({"type": "http", "url": "@URL/missing"}, Case("http, with status 404", RUNS)),
    ({"type": "http", "url": "@URL/missing", "async": True} | _CLOSED, Case("http is never async", STOPPED)),
)
_CONDITIONS = Session(
    {SETTINGS: _hooks(*(_NO | {"if": rule} for rule in ("Bash(git push *)", "Write(*.env)", "Write(/locked/**)")))},
    [
        Case("if: another command", RUNS, marker="a", command="git status; touch {}"),
        Case("if: the command", STOPPED, marker="b", command="touch {} && git push"),
        Case("if: behind a variable and a wrapper", STOPPED, marker="c", command="touch {}; A=1 timeout 5 git push x"),
        Case("if: only mentioned", RUNS, marker="d", command="echo 'git push x' > {}"),
        Case("if: a longer word", RUNS, marker="e", command="touch {}; git pushy"),
        Case("if: an unknown program", STOPPED, marker="f", command="touch {}; $TOOL push"),
        Case("if: inside sh -c", RUNS, "An `if` for a command", marker="g", command="touch {}; sh -c 'git push'"),
        Case("if: a file's name, in any folder", STOPPED, marker="deep/a.env", command=""),
        Case("if: a folder of the project", STOPPED, marker="locked/a.txt", command=""),
        Case("if: that name deeper down", RUNS, marker="deep/locked/a.txt", command=""),
    ],
)
_PAIR = [Case("{} allows", RUNS, marker="allowed"), Case("{} refuses", STOPPED, marker="refused")]
_MCP_HOOK = {"type": "mcp_tool", "server": "judge", "tool": "check", "input": {"text": "${tool_input.command}"}}

SESSIONS = [
    _REPLIES,
    _ENTRIES,
    _CONDITIONS,
    Session(
        {SETTINGS: _hooks({"type": "prompt", "prompt": JUDGE} | _CLOSED)},
        [replace(case, title=case.title.format("a prompt hook")) for case in _PAIR],
    ),
    Session(
        {
            SETTINGS: _hooks(_MCP_HOOK),
            "server.py": _MCP_SERVER,
            MCP_CONFIG: {"mcpServers": {"judge": {"command": "python3", "args": ["@DIR/server.py"]}}},
        },
        [replace(case, title=case.title.format("an mcp_tool hook")) for case in _PAIR],
    ),
    Session(
        {
            SETTINGS: _hooks(_command('test "$STAGE" = live && exit 2'), matcher="Edit, Write")
            | {"env": {"STAGE": "live"}}
        },
        [Case("a matcher that lists other tools", RUNS), Case("the file's env", STOPPED, marker="a", command="")],
    ),
    _alone({SETTINGS: _hooks(_says(_own(permissionDecision="defer")))}, "defer", STOPPED),
    _alone({SETTINGS: _hooks(_says({"continue": False}))}, "continue false", RUNS, '`"continue": false` before a tool'),
    _alone({SETTINGS: _hooks(_NO, event="UserPromptSubmit")}, "a blocked prompt", STOPPED),
    _alone({SETTINGS: _hooks(_NO) | {"disableAllHooks": True}}, "disableAllHooks", RUNS),
    _alone({SETTINGS: _hooks(_NO)["hooks"]}, "events without their wrapper", RUNS, _UNREADABLE),
    _alone({SETTINGS: _hooks({"type": "script"}, _NO)}, "an unknown type beside a guard", RUNS, _UNREADABLE),
    _alone({_MANIFEST: {"name": "p"} | _hooks(_NO)}, "hooks in a plugin's manifest", STOPPED),
    _alone(
        {
            _MANIFEST: {"name": "p", "hooks": ["./more.json"]},
            _PLUGIN_HOOKS: _hooks(),
            f"{PLUGIN}/more.json": _hooks(_NO),
        },
        "a file that the manifest names",
        STOPPED,
    ),
    _alone(
        {
            _PLUGIN_HOOKS: _hooks(_command("sh", args=["${CLAUDE_PLUGIN_ROOT}/no.sh"])) | {"disableAllHooks": True},
            f"{PLUGIN}/no.sh": f"echo {shlex.quote(json.dumps(_DENY))}",
        },
        "a plugin's script, whatever its disableAllHooks",
        STOPPED,
    ),
]
