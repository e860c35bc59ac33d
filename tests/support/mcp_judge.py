"""An MCP server on stdio whose tools are hooks. It speaks the protocol itself, so as to start at once."""

import json
import sys

TOOLS = [
    {"name": "judge", "inputSchema": {"type": "object"}},
    {"name": "picky", "inputSchema": {"type": "object", "properties": {"name": {}}, "additionalProperties": False}},
]

for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params", {})
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "judge", "version": "1"}}
        reply = {"result": about | {"protocolVersion": params["protocolVersion"]}}
    elif method == "tools/list":
        reply = {"result": {"tools": TOOLS}}
    elif method == "tools/call":
        given = params["arguments"]
        with open("judged.json", "w") as file:
            json.dump(given | {"argv": sys.argv[1:]}, file)
        if given.get("hang"):
            continue
        reply = {"result": {"content": [{"type": "text", "text": given.get("reply", "")}], "isError": "fail" in given}}
    else:
        reply = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
