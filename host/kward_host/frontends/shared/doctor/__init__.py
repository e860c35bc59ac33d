"""The checks behind `hooks doctor` and `check`."""
