"""The web page: its one document, and the routes that are for it alone."""
