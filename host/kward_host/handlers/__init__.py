"""Hooks that are not plugin code: commands and HTTP endpoints."""
