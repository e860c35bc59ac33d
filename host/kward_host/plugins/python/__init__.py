"""Plugins written in Python."""
