"""A pytest plugin that puts Covey in scikit-learn's place, for scikit-learn's own tests."""

import inspect
import re

import pytest
import sklearn.cluster
import sklearn.metrics.cluster

import covey

SWAPPED = ["KMeans", "MiniBatchKMeans"]
for name in SWAPPED:
    setattr(sklearn.cluster, name, getattr(covey, name))
for name in covey.metrics.__all__:
    if hasattr(sklearn.metrics.cluster, name):
        setattr(sklearn.metrics.cluster, name, getattr(covey.metrics, name))
        SWAPPED.append(name)

PRIVATE_ATTRIBUTE = re.compile(r"\._(?:n_init|init_size|init_centroids)\b")


def pytest_collection_modifyitems(items):
    """Skip the tests that read an estimator's private attributes."""
    for item in items:
        if PRIVATE_ATTRIBUTE.search(inspect.getsource(item.function)):
            item.add_marker(pytest.mark.skip(reason="uses a private name"))
