"""Profiles, names and rules of the groups."""
