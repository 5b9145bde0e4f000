"""NumPy on the tape. It has no hook for all ops, so the test is given arrays and scalars of subclasses."""
