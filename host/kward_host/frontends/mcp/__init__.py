"""`kward-host mcp`: plugin tools for any agent."""
