"""Decide the format of each column. `formats` then applies it."""
