"""A generation is one whole load of config and plugins. This builds one, swaps it in and watches its files."""
