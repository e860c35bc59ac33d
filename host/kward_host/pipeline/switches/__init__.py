"""The hooks that the user has switched off, or only observes."""
