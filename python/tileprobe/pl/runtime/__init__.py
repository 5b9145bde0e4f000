"""Compiling and launching: what stands behind `pypto.runtime`, `pypto.ir` and `pypto.backend` for the `pl` dialect."""
