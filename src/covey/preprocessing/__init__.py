"""From a table to numbers. Fitted once, replayed on new rows."""
