"""Which events a hook is for."""
