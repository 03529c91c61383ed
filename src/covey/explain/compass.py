"""Name clusters by where they lie, such as "north-east", if a position formed them."""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats
from covey.explain.clustered_rows import ClusteredRows, Sample
from covey.explain.measures import safe_divide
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
    "-".join(filter(None, [up, across])) or "centre": complex(x, y)
    for y, up in enumerate(("south", "", "north"), -1)
    for x, across in enumerate(("west", "", "east"), -1)
}
"""The direction of each ninth of the area, whose edges are at 1 and -1."""
_THIRD = 1 / 3
_SECOND_CHOICE = 0.2
"""How much worse than its best a word may suit a cluster that needs one of its own."""
# The step out to "far", and the offsets from which a cluster is beyond the area, and needs degrees.
_FURTHER, _BEYOND, _REMOTE = 0.25, 1.25, 4
# A main body has this share of the places, and they fill this share of its grid's cells.
_MAIN_ROWS, _MAIN_CELLS, _GRID = 0.85, 0.5, 8
_MAIN_REACH = 12
"""How far from the middle it may stretch, in quarters of the interquartile range."""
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
    suits: dict[str, float]
    """How well each point of the compass describes it."""

    @property
    def is_beyond(self) -> bool:
        return max(abs(self.offset.real), abs(self.offset.imag)) > _BEYOND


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
    middle, reach = _area(points := np.column_stack([longitudes, latitudes]))
    if is_worldwide := 2 * reach[0] > _WORLDWIDE:
        edge, middle, reach = -180, np.zeros(2), np.array([180.0, 60.0])
        points[:, 0] = east_of(edge, longitudes)
    offsets = ((points - middle) / reach) @ [1, 1j]
    zones, ground = _zones(offsets), _ground(offsets)
    whole, places = _spread(offsets, weights), {}
    for cluster in np.unique(labels := sample.labels[known]).tolist():
        own = labels == cluster
        north, east = centre = mean_position(latitudes[own], longitudes[own], weights[own])
        offset = complex(*([east_of(edge, np.array(east)), north] - middle) / reach)
        if (spread := _spread(offsets[own], weights[own])) < _SCATTERED * whole or alone:
            places[cluster] = _Place(centre, offset, spread, _suits(offset, own, zones, ground))
    digits = 0 if is_worldwide else max(int(np.ceil(-np.log10(reach.min() / 4))), 0)
    return _worded(places, digits, is_worldwide, alone)


def _worded(
    places: dict[int, _Place], digits: int, is_worldwide: bool, alone: bool
) -> dict[int, str]:
    """Each cluster's point of the compass, with what tells it from others that have the same."""
    by_word: dict[str, dict[int, _Place]] = defaultdict(dict)
    for cluster, word in _compass_points(places, alone).items():
        is_far = places[cluster].is_beyond and not is_worldwide
        by_word[f"far {word}" if is_far else word][cluster] = places[cluster]
    names: dict[int, str] = {}
    for word, alike in by_word.items():
        is_remote = is_worldwide or any(abs(each.offset) > _REMOTE for each in alike.values())
        plain = None if is_remote else _told_apart(word, alike, by_word, alone)
        names |= plain or _with_degrees(word, alike, digits, alone)
    return names


def _area(points: Floats) -> tuple[Floats, Floats]:
    """The middle of the places, and half their extent, in degrees east and north."""
    points = _main_body(points)
    low, high = np.quantile(points, [0.005, 0.995], axis=0)
    middle = (low + high) / 2
    lengths = np.array([max(np.cos(np.radians(middle[1])), 0.05), 1.0])
    halves = (high - low) / 2 * lengths
    return middle, halves.clip(max(halves.max() / _MOST_STRETCH, 1e-6)) / lengths


def _main_body(points: Floats) -> Floats:
    """The places of the mainland, so that Alaska does not make Oregon central, or else all."""
    from scipy.ndimage import label

    lower, upper = np.quantile(points, [0.25, 0.75], axis=0)
    cells = np.round((points - (lower + upper) / 2) / ((upper - lower).clip(1e-9) / 4))
    near = (abs(cells) <= _MAIN_REACH).all(axis=1)
    at, grid = tuple(cells[near].T.astype(int) + _MAIN_REACH), np.zeros([2 * _MAIN_REACH + 1] * 2)
    grid[at] = 1
    patches = label(grid, np.ones((3, 3)))[0][at]
    body = points[near][patches == np.bincount(patches, minlength=1).argmax()]
    if len(body) < _MAIN_ROWS * len(points):
        return points
    return body if (np.histogramdd(body, _GRID)[0] > 0).mean() >= _MAIN_CELLS else points


def _zones(offsets: np.ndarray) -> dict[str, Bools]:
    """The places that each word may mean, in four readings: "east" is a half, a third or less."""

    def bands(values: Floats, side: float) -> Bools:
        if side:
            return np.array([side * values > 0, side * values > _THIRD])
        return np.array([np.ones(len(values), bool), abs(values) <= _THIRD])

    return {
        word: np.concatenate(bands(offsets.real, to.real)[:, None] & bands(offsets.imag, to.imag))
        for word, to in _NINTHS.items()
    }


def _ground(offsets: np.ndarray) -> Floats:
    """How much of the area each place stands for. A crowded town covers no more than a village."""
    _, cells, counts = np.unique(np.round(offsets * _GRID), return_inverse=True, return_counts=True)
    return (np.maximum(abs(offsets.real), abs(offsets.imag)) <= _BEYOND) / counts[cells]


def _suits(
    offset: complex, own: Bools, zones: dict[str, Bools], ground: Floats
) -> dict[str, float]:
    """For each word, the cluster's Jaccard index with its zone, less half the way to its ninth."""
    suits = {}
    for word, zone in zones.items():
        jaccard = safe_divide((zone & own) @ ground, (zone | own) @ ground).max()
        suits[word] = jaccard - abs(_drawn_in(offset) - _NINTHS[word] * 2 * _THIRD) / 2
    return suits


def _drawn_in(offset: complex) -> complex:
    """An offset beyond the area, moved to its edge on the same bearing."""
    return offset / max(abs(offset.real), abs(offset.imag), 1)


def _spread(offsets: Floats, weights: Floats) -> float:
    centre = np.average(offsets, weights=weights)
    return float(np.sqrt(np.average(abs(offsets - centre) ** 2, weights=weights)))


def _compass_points(places: dict[int, _Place], alone: bool) -> dict[int, str]:
    """Each cluster's best word or, if it needs a name of its own, a good one that is free."""
    ranked = sorted(
        (-score, cluster, word)
        for cluster, place in places.items()
        for word, score in place.suits.items()
        if score >= max(place.suits.values()) - _SECOND_CHOICE
    )
    words: dict[int, str] = {}
    for _, cluster, word in ranked if alone else ():
        if word not in words.values() and not places[cluster].is_beyond:
            words.setdefault(cluster, word)
    for _, cluster, word in ranked:
        words.setdefault(cluster, word)
    return words


def _told_apart(
    word: str, alike: dict[int, _Place], taken: Container[str], alone: bool
) -> dict[int, str] | None:
    """Plain words for the clusters that share one, if they suffice: "far", or "northern part"."""
    outward = _NINTHS.get(word, 0j)
    out = {c: (place.offset / outward).real * abs(outward) for c, place in alike.items() if outward}
    if len(out) == 2 and f"far {word}" not in taken:
        inner, outer = sorted(out, key=out.__getitem__)
        apart = abs(alike[outer].offset - alike[inner].offset)
        if out[outer] - out[inner] > max(_FURTHER, apart / 2):
            return {inner: word, outer: f"far {word}"}
    offsets = np.array([place.offset for place in alike.values()])
    # Other columns tell apart the clusters that lie in one place.
    together = abs(offsets - offsets[0]).max() <= next(iter(alike.values())).spread
    if len(alike) == 1 or (together and not alone):
        return dict.fromkeys(alike, word)
    if len(alike) > 3 or word.startswith("far"):
        return None
    is_wide = np.ptp(offsets.real) > np.ptp(offsets.imag)
    first, last = ("western", "eastern") if is_wide else ("southern", "northern")
    parts = [first, *["middle"] * (len(alike) - 2), last]
    order = np.argsort(offsets.real if is_wide else offsets.imag)
    return {list(alike)[at]: f"{word}, {part} part" for at, part in zip(order, parts, strict=True)}


def _with_degrees(word: str, alike: dict[int, _Place], digits: int, alone: bool) -> dict[int, str]:
    """The word with each cluster's position, in as few digits as tell them apart."""
    for finer in range(digits, digits + 3):
        near = {
            cluster: f"{word}, near {show_degrees(north, LATITUDE, finer)} "
            f"{show_degrees(east, LONGITUDE, finer)}"
            for cluster, ((north, east), *_) in alike.items()
        }
        if len(set(near.values())) == len(near) or not alone:
            break
    return near
