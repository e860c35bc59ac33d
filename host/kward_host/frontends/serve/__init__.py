"""`kward-host serve`: the pipeline over HTTP."""
