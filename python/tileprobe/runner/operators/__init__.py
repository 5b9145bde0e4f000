"""Custom operators: does what the vendor's build does for them, and runs their tests and callers."""
