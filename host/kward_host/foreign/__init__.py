"""Other agents, one module each: their events, tools, paths, answers and settings, and what these mean in Kward's."""
