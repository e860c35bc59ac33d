"""Our entries in the agents' settings."""
