"""Descriptions of fitted clusters: profiles, names, members, rules and caveats."""
