"""Each module reads as the steps of one job."""
