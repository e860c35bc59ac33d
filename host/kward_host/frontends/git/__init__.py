"""Commits as events: the hook that Git calls, and `scan`."""
