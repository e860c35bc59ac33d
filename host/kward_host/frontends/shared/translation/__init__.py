"""Answer another agent's hook events, for the warm host and for `serve`."""
