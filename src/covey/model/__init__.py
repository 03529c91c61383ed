"""The fitted model, its outlier bounds, its file format and its SQL, and a run's `Outcome`."""
