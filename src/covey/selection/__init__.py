"""The choice of k, columns and method; stability; the verdict."""
