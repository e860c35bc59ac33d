"""Which files are plugins, and which files they use."""
