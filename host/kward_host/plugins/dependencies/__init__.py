"""The libraries that plugins name, in a Gemfile or a PEP 723 block, and the private place that holds them."""
