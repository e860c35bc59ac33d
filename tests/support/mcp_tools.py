"""A real MCP server on stdio."""

import os
import time

from mcp.server import MCPServer

server = MCPServer("tools")


@server.tool(name="say.back")
def say_back(text: str) -> str:
    """Repeat the text."""
    return text


@server.tool()
def where() -> str:
    return f"{os.getpid()} {os.getcwd()}"


@server.tool()
def misbehave(how: str) -> str:
    if how == "die":
        os._exit(1)
    if how == "hang":
        time.sleep(60)
    raise ValueError("on purpose")


server.run()
