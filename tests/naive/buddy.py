"""Buddy clustering, as its paper words it."""


def weight(text):
    return sum(ord(character) * (len(text) - at) for at, character in enumerate(text))


def groups_by_level(weights, levels, branches=2):
    """For each level, the lists of row numbers that are its groups."""
    groups, found = [sorted(range(len(weights)), key=lambda row: weights[row])], []
    for _ in range(levels):
        groups = [part for group in groups for part in divide(group, branches)]
        found.append(groups)
    return found


def divide(rows, parts):
    if parts == 1:
        return [rows]
    first = len(rows) // parts
    return [rows[:first], *divide(rows[first:], parts - 1)]


def labels(groups):
    found = {row: number for number, group in enumerate(groups) for row in group}
    return [found[row] for row in range(len(found))]
