"""Hook files, read into pipeline hooks."""
