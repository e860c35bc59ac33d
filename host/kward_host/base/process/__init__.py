"""Child processes, forks, and the environment and terminal that they get."""
