"""Work out what a column means before it forms a cluster: one small detector for each kind.

A detector judges by the values, with a column's name as a hint only, and gives its reason.
"""
