"""The bridge to the Ruby shim, and its life."""
