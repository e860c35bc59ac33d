"""What a secret looks like, and the one masker that takes secrets out of a text."""
