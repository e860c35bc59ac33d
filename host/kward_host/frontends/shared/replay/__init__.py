"""Run past calls through the hooks as they are now, and find those whose outcome would differ."""
