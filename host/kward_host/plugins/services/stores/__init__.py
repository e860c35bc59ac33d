"""Where storage keeps its values: in files, in memory, or on a Redis or Valkey server."""
