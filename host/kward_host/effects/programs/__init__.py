"""What each program does with its arguments. `table` has a row for each, and `launch` applies it."""
