"""What the rule `system` knows."""
