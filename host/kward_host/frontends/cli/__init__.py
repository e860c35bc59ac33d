"""The `kward-host` command line."""
