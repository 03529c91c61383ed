"""The result as plain data: what `--json` prints and summary.json holds."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from covey.arrays import Floats
from covey.explain.inference import Comparison
from covey.explain.measures import safe_divide
from covey.explain.profiles import Profile
from covey.explain.wording import in_terms_of
from covey.metrics import adjusted_rand_score
from covey.model.outcome import Outcome
from covey.report import story
from covey.report.revisions import revisions_summary
from covey.report.significance import comparisons, tests_summary

MAX_ROWS_LISTED = 1000


def summary(outcome: Outcome, tests: list[Comparison] | None = None) -> dict[str, Any]:
    """The summary as strict JSON data: NaN and infinity are None. Rows count from 1.

    `tests` are the outcome's `comparisons`, if the caller has them already.
    """
    explanation, evidence = outcome.explanation, outcome.evidence
    silhouettes = cluster_silhouettes(outcome)
    set_aside = sorted(outcome.rows_set_aside.items())[:MAX_ROWS_LISTED]
    return _json_safe(
        {
            "source": outcome.table.name,
            "rows": outcome.table.height,
            "rows_clustered": explanation.sizes.sum(),
            "k": len(explanation.names),
            "verdict": outcome.validation.verdict,
            "verdict_reason": outcome.validation.reason,
            "headline": story.headline(outcome),
            "k_forced": outcome.forced_k is not None,
            "own_k": outcome.forced_k.own if outcome.forced_k else len(explanation.names),
            "k_note": story.who_chose_k(outcome),
            "method": outcome.method,
            "algorithm": outcome.search_result.method,
            "engine": outcome.engine,
            "seed": outcome.seed,
            "columns_used": outcome.columns,
            "precomputed": story.is_precomputed(outcome),
            "columns_set_aside": outcome.columns_set_aside,
            "column_strengths": explanation.strengths,
            "name_column": outcome.roles.name_column,
            "weight_column": outcome.roles.weight_column,
            "clusters": [_cluster(outcome, *each) for each in enumerate(silhouettes)],
            "themes": [asdict(theme) for theme in explanation.themes],
            "scores": {
                "silhouette": evidence.silhouette,
                "calinski_harabasz": evidence.calinski_harabasz,
                "davies_bouldin": evidence.davies_bouldin,
                "largest_share": explanation.shares.max(),
                "rows": len(evidence.rows),
            },
            **({"regions": outcome.regions.summary()} if outcome.regions else {}),
            "rules": _rules(outcome),
            "tests": tests_summary(comparisons(outcome) if tests is None else tests),
            **revisions_summary(outcome),
            "runners_up": _runners_up(outcome),
            "rows_set_aside": [
                {"row": outcome.table.ordinal(row), "reason": reason} for row, reason in set_aside
            ],
            "preparation": outcome.preparation,
            "decisions": [
                {
                    "decision": in_terms_of(outcome.validation.verdict, text),
                    "undo": undo,
                    "columns": list(columns),
                }
                for text, undo, columns in outcome.decisions
            ],
            "caveats": story.caveats(outcome),
            "notes": [in_terms_of(outcome.validation.verdict, note) for note in outcome.notes],
            "command": outcome.command,
        }
    )


def share_heading(facts: dict[str, Any]) -> str:
    """The heading of the clusters' shares in a table, given the summary."""
    return "Weighted share" if facts["weight_column"] else "Share"


def cluster_silhouettes(outcome: Outcome) -> Floats:
    """Each cluster's weighted mean silhouette."""
    rows, k = outcome.evidence.rows, len(outcome.explanation.names)
    labels = outcome.labels[rows]
    weights = np.ones(len(rows)) if outcome.weights is None else outcome.weights[rows]
    sums = np.bincount(labels, weights * outcome.evidence.silhouettes, k).astype(float)
    return safe_divide(sums, np.bincount(labels, weights, k).astype(float))


def _cluster(outcome: Outcome, cluster: int, silhouette: float) -> dict[str, Any]:
    explanation = outcome.explanation
    members = explanation.members[cluster]
    over_time = {"member_periods": members.periods, "entities": members.entities}
    return {
        "id": cluster,
        "name": explanation.names[cluster],
        "size": explanation.sizes[cluster],
        "share": explanation.shares[cluster],
        "stability": outcome.validation.stability[cluster],
        "silhouette": silhouette,
        "confidence": members.confidence,
        "outliers": members.outliers,
        "value_shares": {
            value.measure.column: safe_divide(value.totals, value.totals.sum())[cluster]
            for value in explanation.values
        },
        "traits": [_trait(profile, cluster) for profile in explanation.traits[cluster]],
        "members": members.names,
        **(over_time if outcome.time_column else {}),
        "typical_rows": [outcome.table.ordinal(row) for row in members.typical],
        "borderline_rows": [outcome.table.ordinal(row) for row in members.borderline],
        "outlying_rows": [outcome.table.ordinal(row) for row in members.outlying],
    }


def _trait(profile: Profile, cluster: int) -> dict[str, Any]:
    return {
        "column": profile.measure.column,
        "level": profile.measure.level,
        "mean": profile.measure.plain(profile.means[cluster]),
        "overall": profile.measure.plain(profile.overall),
        "effect": profile.effects[cluster],
    }


def _rules(outcome: Outcome) -> dict[str, Any] | None:
    rules = outcome.explanation.rules
    if rules is None:
        return None
    shares = outcome.explanation.shares
    return {
        "accuracy": rules.accuracy,
        "fitted_accuracy": min(sum(r.coverage * shares[r.cluster] for r in rules.rules), 1.0),
        "baseline": rules.baseline,
        "rules": [
            {"cluster": r.cluster, "when": r.text, "coverage": r.coverage, "precision": r.precision}
            for r in rules.rules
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


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_safe(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_json_safe(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
