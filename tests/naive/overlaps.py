"""Jaccard overlaps between two partitions, with sets."""


def best_overlaps(labels, others, weights):
    def groups(partition):
        return [{i for i, g in enumerate(partition) if g == one} for one in sorted(set(partition))]

    def weigh(rows):
        return sum(weights[i] for i in rows)

    return [max(weigh(a & b) / weigh(a | b) for b in groups(others)) for a in groups(labels)]
