"""Read any source into a table, and write the labels."""
