"""Access to models and to MCP servers."""
