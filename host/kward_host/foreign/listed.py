"""The one list of other agents. Each has a module in this package, named after it, that defines `AGENT`.

`kward-host hook` reads this list on every tool call, so it imports nothing.
"""

# By its name on our command line: the variable in which the agent gives a hook its project, if it has one.
# Gemini CLI sets Claude Code's variable too, and Codex may inherit either, so only an agent's own is read.
PROJECT_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "codex": "",
    "gemini": "GEMINI_PROJECT_DIR",
}
