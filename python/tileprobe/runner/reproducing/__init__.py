"""Runs the trials of `replay`, `reduce` and `sweep`. The core chooses them, and says what they show."""
