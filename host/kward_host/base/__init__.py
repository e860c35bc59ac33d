"""What every layer stands on: errors, limits, values, files, processes and threads."""
