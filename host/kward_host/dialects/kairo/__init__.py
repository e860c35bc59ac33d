"""Kairo Code plugins, which we call bundles to tell them from Kward's."""
