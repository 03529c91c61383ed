"""Covey finds the clusters in a table.

Start with `cluster`, which takes a file, a database or a data frame and returns a `Result`.
`read` and `inspect` show how a table is read. `load`, `predict`, `update`, `revise` and `sql`
work with a saved `Model`. `track` follows entities over time, and `compare` scores several
methods. `AutoCluster`, `KMeans` and the other estimators follow scikit-learn's interface, and
`metrics` scores a partition.

Names are imported on first use, so that `import covey` loads no numeric library.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covey import metrics as metrics
    from covey.algorithms.buddy import alphanumeric_weight as alphanumeric_weight
    from covey.api import cluster as cluster
    from covey.api import compare as compare
    from covey.api import inspect as inspect
    from covey.api import load as load
    from covey.api import predict as predict
    from covey.api import read as read
    from covey.api import revise as revise
    from covey.api import sql as sql
    from covey.api import track as track
    from covey.api import update as update
    from covey.errors import CoveyError as CoveyError
    from covey.estimators.auto_cluster import AutoCluster as AutoCluster
    from covey.estimators.kmeans_estimators import KMeans as KMeans
    from covey.estimators.kmeans_estimators import MiniBatchKMeans as MiniBatchKMeans
    from covey.estimators.published_estimators import BuddyClustering as BuddyClustering
    from covey.estimators.published_estimators import CrowKMeans as CrowKMeans
    from covey.estimators.published_estimators import RatioKMeans as RatioKMeans
    from covey.model.model import Model as Model
    from covey.pipeline.result import Result as Result

__version__ = "0.2.0"

_MODULE_OF = {
    "cluster": "api",
    "compare": "api",
    "inspect": "api",
    "load": "api",
    "predict": "api",
    "read": "api",
    "revise": "api",
    "sql": "api",
    "track": "api",
    "update": "api",
    "CoveyError": "errors",
    "Model": "model.model",
    "Result": "pipeline.result",
    "AutoCluster": "estimators.auto_cluster",
    "BuddyClustering": "estimators.published_estimators",
    "CrowKMeans": "estimators.published_estimators",
    "KMeans": "estimators.kmeans_estimators",
    "MiniBatchKMeans": "estimators.kmeans_estimators",
    "RatioKMeans": "estimators.published_estimators",
    "alphanumeric_weight": "algorithms.buddy",
}

__all__ = [*_MODULE_OF, "metrics"]


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return importlib.import_module("covey.metrics")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'covey' has no attribute {name!r}")
    return getattr(importlib.import_module(f"covey.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
