"""Hooks written for LXZ: one definition in each file of a project's `.lxz/hooks`."""
