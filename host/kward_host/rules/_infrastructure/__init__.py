"""What the rule `infrastructure` knows."""
