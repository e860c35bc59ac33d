"""The audit log: what goes in it, what is kept out, and its files."""
