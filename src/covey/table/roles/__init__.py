"""Decide what each column holds, and what it is used for."""
