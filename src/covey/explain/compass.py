"""Name clusters by where they lie, such as "north-east", if a position formed them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats
from covey.explain.clustered_rows import ClusteredRows, Sample
from covey.explain.naming import NamePrefix
from covey.explain.profiles import Profile
from covey.explain.wording import capitalised
from covey.table.positions import (
    LATITUDE,
    LONGITUDE,
    Pair,
    east_of,
    mean_position,
    pairs_of,
    show_degrees,
    western_edge,
)

_NINTHS = {
    "-".join(filter(None, [up, across])) or "centre": complex(x, y) * 2 / 3
    for y, up in enumerate(("south", "", "north"), -1)
    for x, across in enumerate(("west", "", "east"), -1)
}
"""The middle of each ninth of the area, whose edges are at 1 and -1."""
# How far from a ninth's middle a cluster may still take its name, and the step out to "far".
_NEAR, _FURTHER = 0.5, 0.25
_MOST_STRETCH = 2.5
"""How far a narrow area is widened, so that its corners are north-east and so on."""
_SCATTERED = 0.75
"""The share of the whole table's spread from which a cluster has no place of its own."""
_WORLDWIDE = 160
"""The degrees of longitude from which the area is the whole world, and names give degrees too."""


class _Place(NamedTuple):
    """Where a cluster lies. `offset` is east and north, with the area's edges at 1 and -1."""

    centre: tuple[float, float]
    offset: complex
    spread: float


def compass_names(
    data: ClusteredRows, profiles: list[Profile], sample: Sample
) -> tuple[list[int], dict[int, str]]:
    """The indices of the other columns' profiles, and the place of each cluster that has one."""
    pairs = pairs_of({name: data.kinds.get(name, "") for name in data.used})
    paired = {name for pair in pairs for name in (pair.latitude, pair.longitude)}
    others = [at for at, profile in enumerate(profiles) if profile.measure.column not in paired]
    parts = defaultdict(list)
    for pair in pairs:
        for cluster, words in _directions(pair, sample, alone=not (others or pairs[1:])).items():
            parts[cluster].append(f"{pair.subject} {words}".strip() if pairs[1:] else words)
    texts = {cluster: ", ".join(words) for cluster, words in parts.items()}
    return others, {cluster: capitalised(text) for cluster, text in texts.items()}


def with_places(prefixes: dict[int, NamePrefix], places: dict[int, str]) -> dict[int, NamePrefix]:
    """The prefixes of the clusters' names, each after the cluster's place if it has one."""
    joined = dict(prefixes)
    for cluster, place in places.items():
        text, whole = prefixes.get(cluster, ("", False))
        joined[cluster] = NamePrefix(f"{place}, {text.lower()}" if text else place, whole)
    return joined


def _directions(pair: Pair, sample: Sample, alone: bool) -> dict[int, str]:
    latitudes, longitudes = pair.read(sample.frame)
    known = ~np.isnan(latitudes + longitudes) & (sample.weights > 0)
    if not known.any():
        return {}
    latitudes, longitudes, weights = latitudes[known], longitudes[known], sample.weights[known]
    longitudes = east_of(edge := western_edge(longitudes, longitudes), longitudes)
    middle, reach = _area(latitudes, longitudes)
    offsets = ((np.column_stack([longitudes, latitudes]) - middle) / reach) @ [1, 1j]
    is_worldwide = 2 * reach[0] > _WORLDWIDE
    whole, places = _spread(offsets, weights), {}
    for cluster in np.unique(labels := sample.labels[known]).tolist():
        own = labels == cluster
        north, east = centre = mean_position(latitudes[own], longitudes[own], weights[own])
        offset = complex(*([east_of(edge, np.array(east)), north] - middle) / reach)
        offset = complex(east / 180, north / 60) if is_worldwide else offset
        if (spread := _spread(offsets[own], weights[own])) < _SCATTERED * whole or alone:
            places[cluster] = _Place(centre, offset, spread)
    by_word: dict[str, dict[int, _Place]] = defaultdict(dict)
    for cluster, word in _compass_points(places, alone).items():
        by_word[word][cluster] = places[cluster]
    digits = max(int(np.ceil(-np.log10(reach.min() / 4))), 0)
    return {
        cluster: words
        for word, alike in by_word.items()
        for cluster, words in _told_apart(word, alike, digits, is_worldwide, alone).items()
    }


def _area(latitudes: Floats, longitudes: Floats) -> tuple[Floats, Floats]:
    """The middle of the places, and half their extent, in degrees east and north."""
    low, high = np.quantile([longitudes, latitudes], [0.01, 0.99], axis=1)
    middle = (low + high) / 2
    lengths = np.array([max(np.cos(np.radians(middle[1])), 0.05), 1.0])
    halves = (high - low) / 2 * lengths
    return middle, halves.clip(max(halves.max() / _MOST_STRETCH, 1e-6)) / lengths


def _spread(offsets: Floats, weights: Floats) -> float:
    centre = np.average(offsets, weights=weights)
    return float(np.sqrt(np.average(abs(offsets - centre) ** 2, weights=weights)))


def _compass_points(places: dict[int, _Place], alone: bool) -> dict[int, str]:
    """Each cluster's nearest ninth or, if it needs a name of its own, a near one that is free."""
    ranked = sorted(
        (abs(place.offset - middle), cluster, word)
        for cluster, place in places.items()
        for word, middle in _NINTHS.items()
    )
    words: dict[int, str] = {}
    for distance, cluster, word in ranked if alone else ():
        if distance < _NEAR and word not in words.values():
            words.setdefault(cluster, word)
    for _, cluster, word in ranked:
        words.setdefault(cluster, word)
    return words


def _told_apart(
    word: str, alike: dict[int, _Place], digits: int, is_worldwide: bool, alone: bool
) -> dict[int, str]:
    """The words for clusters that share a point of the compass: "far", or else their degrees."""
    nearest, *_, furthest = [*sorted(alike, key=lambda c: abs(alike[c].offset))] * 2
    one, other = alike[nearest], alike[furthest]
    if not is_worldwide:
        if len(alike) == 2 and word != "centre" and abs(other.offset) - abs(one.offset) > _FURTHER:
            return {nearest: word, furthest: f"far {word}"}
        # Other columns tell apart the clusters that lie in one place.
        together = all(abs(each.offset - one.offset) <= one.spread for each in alike.values())
        if len(alike) == 1 or (together and not alone):
            return dict.fromkeys(alike, word)
    for finer in range(digits, digits + 3):
        near = {
            cluster: f"{word}, near {show_degrees(north, LATITUDE, finer)} "
            f"{show_degrees(east, LONGITUDE, finer)}"
            for cluster, ((north, east), *_) in alike.items()
        }
        if len(set(near.values())) == len(near) or not alone:
            break
    return near
