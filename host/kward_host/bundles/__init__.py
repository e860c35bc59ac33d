"""Reviewed copies of Kairo Code plugins, and of stacks of Ruby and Python plugins."""
