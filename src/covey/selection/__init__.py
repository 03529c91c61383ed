"""Model selection: the choice of columns, algorithm and number of clusters."""
