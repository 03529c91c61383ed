"""The result as plain data: what `--json` prints and summary.json holds."""

import math
from typing import Any

import numpy as np

from covey.arrays import Floats
from covey.explain.measures import share_of
from covey.explain.profiles import Profile
from covey.explain.wording import in_terms_of
from covey.metrics import adjusted_rand_score
from covey.model.outcome import Outcome
from covey.report import story

MOST_ROWS_LISTED = 1000


def summary(outcome: Outcome) -> dict[str, Any]:
    """Only what strict JSON allows: a number that does not exist is None. Rows count from 1."""
    explanation, evidence = outcome.explanation, outcome.evidence
    silhouettes = group_silhouettes(outcome)
    set_aside = sorted(outcome.rows_set_aside.items())[:MOST_ROWS_LISTED]
    return _strict(
        {
            "source": outcome.table.name,
            "rows": outcome.table.height,
            "rows_clustered": explanation.sizes.sum(),
            "k": len(explanation.names),
            "verdict": outcome.validation.verdict,
            "verdict_reason": outcome.validation.reason,
            "headline": story.headline(outcome),
            "method": outcome.method,
            "algorithm": outcome.search_result.method,
            "engine": outcome.engine,
            "seed": outcome.seed,
            "columns_used": outcome.columns,
            "columns_set_aside": outcome.columns_set_aside,
            "column_strengths": explanation.strengths,
            "name_column": outcome.roles.name_column,
            "weight_column": outcome.roles.weight_column,
            "clusters": [_cluster(outcome, *each) for each in enumerate(silhouettes)],
            "scores": {
                "silhouette": evidence.silhouette,
                "calinski_harabasz": evidence.calinski_harabasz,
                "davies_bouldin": evidence.davies_bouldin,
                "largest_share": explanation.shares.max(),
                "rows": len(evidence.rows),
            },
            "rules": _rules(outcome),
            "runners_up": _runners_up(outcome),
            "rows_set_aside": [
                {"row": outcome.table.ordinal(row), "reason": reason} for row, reason in set_aside
            ],
            "preparation": outcome.preparation,
            "caveats": story.caveats(outcome),
            "notes": [in_terms_of(outcome.validation.verdict, note) for note in outcome.notes],
            "command": outcome.command,
        }
    )


def group_silhouettes(outcome: Outcome) -> Floats:
    """Each group's weighted mean silhouette."""
    rows, k = outcome.evidence.rows, len(outcome.explanation.names)
    labels = outcome.labels[rows]
    weights = np.ones(len(rows)) if outcome.weights is None else outcome.weights[rows]
    sums = np.bincount(labels, weights * outcome.evidence.silhouettes, k).astype(float)
    return share_of(sums, np.bincount(labels, weights, k).astype(float))


def _cluster(outcome: Outcome, group: int, silhouette: float) -> dict[str, Any]:
    explanation = outcome.explanation
    members = explanation.members[group]
    return {
        "id": group,
        "name": explanation.names[group],
        "size": explanation.sizes[group],
        "share": explanation.shares[group],
        "stability": outcome.validation.stability[group],
        "silhouette": silhouette,
        "confidence": members.confidence,
        "outliers": members.outliers,
        "value_shares": {
            value.measure.column: share_of(value.totals, value.totals.sum())[group]
            for value in explanation.values
        },
        "traits": [_trait(profile, group) for profile in explanation.traits[group]],
        "members": members.names,
        "typical_rows": [outcome.table.ordinal(row) for row in members.typical],
        "borderline_rows": [outcome.table.ordinal(row) for row in members.borderline],
        "outlying_rows": [outcome.table.ordinal(row) for row in members.outlying],
    }


def _trait(profile: Profile, group: int) -> dict[str, Any]:
    return {
        "column": profile.measure.column,
        "level": profile.measure.level,
        "mean": profile.measure.plain(profile.means[group]),
        "overall": profile.measure.plain(profile.overall),
        "effect": profile.effects[group],
    }


def _rules(outcome: Outcome) -> dict[str, Any] | None:
    found = outcome.explanation.rules
    if found is None:
        return None
    return {
        "accuracy": found.accuracy,
        "baseline": found.baseline,
        "rules": [
            {"cluster": r.group, "when": r.text, "coverage": r.coverage, "precision": r.precision}
            for r in found.rules
        ],
    }


def _runners_up(outcome: Outcome) -> list[dict[str, Any]]:
    return [
        {
            "method": other.method,
            "k": other.k,
            "score": other.score,
            "agreement": adjusted_rand_score(outcome.search_result.labels, other.labels),
        }
        for other in outcome.search_result.runners_up
    ]


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_strict(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
