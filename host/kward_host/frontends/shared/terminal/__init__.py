"""Output and prompts on a terminal or a pipe, for the command line and the console."""
