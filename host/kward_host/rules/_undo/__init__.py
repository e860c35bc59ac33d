"""The parts of the rule `undo`. The command line reads the same store."""
