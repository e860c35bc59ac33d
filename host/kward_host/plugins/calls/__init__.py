"""One run of a plugin's command, action or tool, with its arguments and what it may ask of the user."""
