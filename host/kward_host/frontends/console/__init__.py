"""The console that `kward-host` opens when it is given no command."""
