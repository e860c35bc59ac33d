"""Kairo Code's manifest and hook file, which bundles have."""
