"""The vendor's helpers for unit tests."""
