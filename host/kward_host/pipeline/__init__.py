"""Events, selectors, the one decision loop and its audit log. It knows no language or file format."""
