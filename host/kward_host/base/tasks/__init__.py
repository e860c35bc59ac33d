"""Tasks and threads, and the event loop that they share with plugins' code."""
