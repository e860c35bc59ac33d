"""Being the hook of another agent: the quick client, the warm host behind it, and installing both."""
