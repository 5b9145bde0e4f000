"""Gives a constant, local or parameter of the test another value, and finds the ones that are sizes."""
