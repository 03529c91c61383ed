"""The methods that `--method` offers. This module loads no numeric library."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from covey.features import Scaling


class Method(NamedTuple):
    """A clustering method, as the pipeline sees it."""

    search: str | None
    """`module:function` of its search, which takes a `SearchInput` and returns a `SearchResult`.
    None for buddy, which cuts all rows exactly and searches no sample."""
    scaling: Scaling | None = "robust"
    """How its columns are scaled. None leaves that to the distance that the user chose."""

    def load_search(self) -> Callable[..., Any]:
        """Import the search."""
        module, function = str(self.search).split(":")
        return getattr(importlib.import_module(module), function)


METHODS = {
    "auto": Method("covey.selection.auto:search"),
    "kmeans": Method("covey.selection.sweep:search_kmeans"),
    "minibatch": Method("covey.selection.published_methods:search_minibatch", "standard"),
    "crow": Method("covey.selection.published_methods:search_crow", "standard"),
    "ratio": Method("covey.selection.published_methods:search_ratio", "standard"),
    "buddy": Method(None),
    "mixture": Method("covey.selection.standard_methods:search_mixture"),
    "density": Method("covey.selection.standard_methods:search_density"),
    "graph": Method("covey.selection.auto:search_graph"),
    "ward": Method("covey.selection.hierarchy:search_ward"),
    "medoids": Method("covey.selection.standard_methods:search_medoids", None),
}
