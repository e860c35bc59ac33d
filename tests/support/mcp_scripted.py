"""An MCP server on stdio that answers from the JSON in its one argument. It speaks the protocol of 2025-06-18.

`pages` maps each cursor (`first` for none) to tool names and the next cursor. `result` answers every call, and by default
names the tool. After a call, the tools of `later` are added.
"""

import json
import sys

script = json.loads(sys.argv[1])
pages = script.get("pages", {"first": [["check"], None]})


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def result_of(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "s", "version": "1"}}
        return about | {"protocolVersion": "2025-06-18"}
    if method == "tools/list" and params.get("cursor", "first") in pages:
        names, cursor = pages[params.get("cursor", "first")]
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in names], "nextCursor": cursor}
    if method == "tools/call":
        if "later" in script:
            pages["first"][0] += script.pop("later")
            send(method="notifications/tools/list_changed")
        return script.get("result", {"content": [{"type": "text", "text": params["name"]}]})
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = result_of(request["method"], request.get("params") or {})
        send(id=request["id"], **({"result": result} if result else {"error": {"code": -32602, "message": "no"}}))
