"""One clustering algorithm a file."""
