"""Turns a kernel into a graph, and launches that. Nothing here computes a value."""
