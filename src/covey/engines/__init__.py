"""Where the rows live. An engine maps a step over blocks of rows."""
