"""What the rule `database` knows."""
