"""Kward's JSON-RPC, on stdio."""
