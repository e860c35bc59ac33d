"""The parts of the rule `secrets`."""
