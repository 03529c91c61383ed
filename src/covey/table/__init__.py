"""Read a source, find its table, type the cells, give the columns roles, write labels."""
