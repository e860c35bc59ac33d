"""What a load read, and what is on disk now, in a form in which the two can be compared."""
