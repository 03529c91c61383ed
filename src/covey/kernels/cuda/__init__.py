"""Kernels for NVIDIA GPUs. None adds floats atomically, so every run gives the same sums."""
