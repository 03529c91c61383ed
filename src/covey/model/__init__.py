"""What a run leaves: its outcome, the model that places new rows, the saved format."""
