"""Writes the Python stubs, the RBS of events and the JSON Schemas, from the catalog and the settings.

After a change to either, run: ./run python -m tools.generate_types
"""
