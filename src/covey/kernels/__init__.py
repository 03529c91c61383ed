"""Numba loops over arrays. They hold no policy and check no bounds."""
