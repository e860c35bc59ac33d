"""Hooks that are not plugin code: commands, HTTP endpoints, models and MCP tools."""
