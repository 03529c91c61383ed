"""Covey finds the groups in a table."""
