"""Preprocessing: encode a table as a numeric matrix. Fitted once, and applied to new rows."""
