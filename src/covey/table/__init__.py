"""The typed table: find it in a grid, infer the formats of its cells and its columns' roles."""
