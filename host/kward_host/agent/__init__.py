"""Turns, built-in tools, saved conversations and their operations."""
