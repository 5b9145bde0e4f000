"""A precision debugger for Ascend NPU kernels."""
