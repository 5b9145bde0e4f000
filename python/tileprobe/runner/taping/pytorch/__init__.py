"""PyTorch on the tape."""
