"""The one reader of the past: calls and figures from the audit log, through an index that can always be rebuilt."""
