"""The jobs on a table that is never whole: row-wise steps on its blocks, the rest on samples."""
