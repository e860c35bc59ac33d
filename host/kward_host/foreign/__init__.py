"""The words of Claude Code, Codex and Gemini CLI, and their meaning in Kward's."""
