"""Spreads a command's jobs over this machine's cores, or over a Dask cluster. See docs/cluster.md."""
