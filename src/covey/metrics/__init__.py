"""Scores of a partition. Every one takes `sample_weight`."""

from covey.metrics.external import adjusted_rand_score, matched_scores, normalized_mutual_info_score
from covey.metrics.internal import (
    calinski_harabasz_score,
    davies_bouldin_score,
    inertia,
    largest_share,
)
from covey.metrics.silhouette import sampled_silhouette, silhouette_samples, silhouette_score

__all__ = [
    "adjusted_rand_score",
    "calinski_harabasz_score",
    "davies_bouldin_score",
    "inertia",
    "largest_share",
    "matched_scores",
    "normalized_mutual_info_score",
    "sampled_silhouette",
    "silhouette_samples",
    "silhouette_score",
]
