"""A tool call as the hooks see it: its payloads, other programs' names for it, and its result."""
