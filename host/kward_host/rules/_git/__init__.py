"""What the rule `git` knows of Git: how it reads a command, and what the repository will be like when that runs."""
