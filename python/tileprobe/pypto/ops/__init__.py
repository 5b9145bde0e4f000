"""The public operations, one family to a file."""
