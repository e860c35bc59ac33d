"""Look at the files when they may have changed: on file events, every second, and before a call."""
