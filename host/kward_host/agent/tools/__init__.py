"""The tools that we offer a model."""
