"""A typed table in chunks, in memory or not, and the choice of its rows."""
