"""The process that stays behind the client, with the plugins loaded."""
