"""Covey's algorithms as scikit-learn estimators."""
