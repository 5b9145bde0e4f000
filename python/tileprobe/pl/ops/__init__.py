"""The tensor and tile operations. Importing this registers them all."""
