"""Ways to put the host inside another program: a blocking twin, and a pydantic-ai capability."""
