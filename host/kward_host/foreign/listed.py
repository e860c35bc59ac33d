"""The one list of other agents. Each has a module in this package, named after it, that defines `AGENT`.

`kward-host hook` reads this list on every tool call, so it imports nothing.
"""

# By its name on our command line: the variable in which the agent gives a hook its project, if it has one.
# Gemini CLI sets Claude Code's variable too, and Codex may inherit either, so only an agent's own is read.
PROJECT_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "codex": "",
    "gemini": "GEMINI_PROJECT_DIR",
    "copilot": "COPILOT_PROJECT_DIR",
    "opencode": "",
    "pi": "",
    "vscode": "",
    "cursor": "CURSOR_PROJECT_DIR",
}
# A project's entries name no path. They add this folder in the user's home to PATH, where `install` puts a launcher.
LAUNCHER_FOLDER = ".kward/host/bin"
