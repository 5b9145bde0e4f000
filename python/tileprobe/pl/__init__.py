"""The `pl` dialect: `import pypto.language as pl`."""
