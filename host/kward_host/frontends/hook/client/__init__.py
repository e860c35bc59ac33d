"""What runs for every call of an agent. It imports almost nothing, since each call waits for that."""
