"""The other answers that a search offers beside its own."""

from dataclasses import replace

from covey.search.finding import Alternative, Curve, Finding

_RUNGS_EACH_WAY = 3


def with_ladder(finding: Finding, options: list[Alternative], score_name: str) -> Finding:
    """Add the curve of scores, the nearby values of k, and the best coarser and finer answers.

    `options` has one partition for each k, rising, the finding's own k among them.
    """
    k = finding.placer.k
    options = [replace(one, labels=finding.labels) if one.k == k else one for one in options]
    values, scores = [one.k for one in options], [one.score for one in options]
    curve = Curve(f"{score_name} by k", "Groups (k)", score_name, values, scores, {"chosen": k})
    sides = [one for one in options if one.k < k], [one for one in options if one.k > k]
    return replace(
        finding,
        curves=[curve] if len(options) > 1 else [],
        ladder=[
            *sides[0][-_RUNGS_EACH_WAY:],
            options[values.index(k)],
            *sides[1][:_RUNGS_EACH_WAY],
        ],
        runners_up=[max(side, key=lambda one: one.score) for side in sides if side],
    )
