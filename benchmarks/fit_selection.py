"""Fit the weights of the default's score, and cross-validate it by family of table.

    python benchmarks/fit_selection.py DATA CACHE [--whole] [--repeat] [--jobs N]

DATA has labelled/, shapes/, wide/, series/ and papers/; sentence_vectors.py adds texts/ to CACHE.
Each table's candidates are cached with their criteria and their adjusted Rand index: delete
CACHE/candidates after changing either. --whole runs the whole search on each table with weights
that were fitted without its family, and --repeat also gives its agreement with reruns.
"""

import argparse
import pickle
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from selection_tables import tables
from timing import header, row

from covey.engines.threads import serial_blas, thread_limit
from covey.metrics import adjusted_rand_score
from covey.pipeline.clustering import preprocess
from covey.pipeline.fit import Pipeline
from covey.pipeline.options import Options
from covey.pipeline.slices import search_structure
from covey.selection import auto, criteria
from covey.selection.feature_selection import uninformative_columns
from covey.selection.reduction import reduce_dimensions
from covey.selection.search import draw_search_sample, take_rows
from covey.validation.structure import assess_structure
from covey.validation.verdict import validate_clusters

FOLDS, SHUFFLES = 5, 15
RIDGE = 1e-5
# An index higher by this much is worth e times as much.
TOLERANCE = 0.2
# Each folder's say in the fit, shared among its tables.
SAY = {"labelled": 5.0, "shapes": 1.5, "wide": 1.3, "series": 1.2, "papers": 0.6}
SAY |= {"texts": 0.8, "texts_product": 1.0, "texts_words": 0.4}
SAY_OF_GENERATED = 0.35
REPEATED = ("labelled", "shapes", "wide", "series", "papers")


class Pool(NamedTuple):
    """The admissible candidates of one sample of a table."""

    criteria: np.ndarray
    agreement: np.ndarray
    ari: np.ndarray
    k: np.ndarray

    def choose(self, weights):
        """Whether the choice of `criteria.rank` would be clear, and its index."""
        support = self.agreement @ criteria.softmax(self.criteria @ weights)
        best = support.argmax()
        return auto.is_clear(support[best], self.k[best]), self.ari[best]


def chosen_ari(pools, weights):
    """The index of the choice on the first sample where that is clear, or else on the last."""
    (is_clear, first), (_, last) = pools[0].choose(weights), pools[-1].choose(weights)
    return first if is_clear else last


def cached(file, compute):
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        with thread_limit(1), serial_blas:
            file.write_bytes(pickle.dumps(compute()))
    return pickle.loads(file.read_bytes())


def search_input(cache, table):
    """What the search is given, and those rows' classes."""

    def encode():
        frame, pipeline = table.load(), Pipeline(Options(**table.options))
        with pipeline.open(frame.drop("class")) as dataset:
            rows, roles, spec = pipeline.select(dataset)
            encoded = preprocess(rows, roles.clustered_kinds, None, "robust", 0, spec)
            steps = encoded.preprocessor
            data = draw_search_sample(
                encoded.numeric("memory"), steps.features, 0, lambda i: steps.missing(rows.take(i))
            )
            kept = np.concatenate(list(rows.executor.map(np.asarray, rows.masks)))
        return data, frame["class"].rank("dense").to_numpy()[kept][data.row_indices]

    return cached(cache / "inputs" / f"{table.key}.pickle", encode)


def pools_of(cache, table):
    """A `Pool` for each size of sample that the search may draw."""

    def form(data, truth, reduced, size):
        search = next(auto.searches(data, reduced, size))
        candidates, matrix, agreement = search.pool
        kept = [at for at, one in enumerate(candidates) if one.admissible] or [0]
        nearest = search.sample.take(search.small.kept).nearest_rows(data.points)
        labels = [search.small.rejoin(candidates[at].labels)[nearest] for at in kept]
        indices = np.array([adjusted_rand_score(truth, one) for one in labels])
        ks = np.array([candidates[at].k for at in kept])
        return matrix[kept], agreement[np.ix_(kept, kept)], indices, ks

    def form_all():
        data, truth = search_input(cache, table)
        reduced = reduce_dimensions(data, uninformative_columns(data))
        return [form(data, truth, reduced, size) for size in auto.sample_sizes(data)]

    found = cached(cache / "candidates" / f"{table.key}.pickle", form_all)
    return [Pool(*one) for one in found]


def fit(tables, say, used):
    """The weights of the `used` criteria that maximise a soft expectation of the index."""
    pools = [pool for samples in tables for pool in samples]
    lengths = np.array([len(samples) for samples in tables])
    say = np.repeat(say / say.sum() / lengths, lengths)
    matrix = np.vstack([pool.criteria for pool in pools]) * used
    worth = np.concatenate([np.exp(pool.ari / TOLERANCE) for pool in pools])
    counts = [len(pool.ari) for pool in pools]
    starts = np.cumsum(counts) - counts

    def loss(weights):
        scores = matrix @ weights
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), counts))
        chances = odds / np.repeat(np.add.reduceat(odds, starts), counts)
        expected = np.add.reduceat(chances * worth, starts)
        excess = chances * (worth / np.repeat(expected, counts) - 1) * np.repeat(say, counts)
        value, slope = TOLERANCE * say @ np.log(expected), TOLERANCE * excess @ matrix
        return RIDGE * weights @ weights - value, 2 * RIDGE * weights - slope

    return minimize(loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", tol=1e-9).x


def held_out_weights(found, pools, say, used, shuffle=0):
    """For each table, the weights fitted on the other folds. A family lies in one fold."""
    families = list(dict.fromkeys(table.family for table in found))
    order = np.random.default_rng(shuffle).permutation(len(families))
    folds = order[[families.index(table.family) for table in found]] % FOLDS
    return np.array([fit(pools, say * (folds != fold), used) for fold in range(FOLDS)])[folds]


def whole_search(cache, repeat, table, weights):
    """The index of the whole search and, if asked to `repeat` it, how well the answer holds."""
    criteria.WEIGHTS.update(zip(criteria.WEIGHTS, weights, strict=True))
    data, truth = search_input(cache, table)

    def run(data):
        structure = assess_structure(data)
        return search_structure(data, Options(), structure), structure

    with thread_limit(1), serial_blas:
        found, structure = run(data)
        figures = {"whole search": adjusted_rand_score(truth, found.labels)}
        if not repeat or table.folder not in REPEATED:
            return figures
        most = np.flatnonzero(np.random.default_rng(0).random(len(truth)) > 0.02)
        reseeded, thinned = run(replace(data, seed=1))[0], run(take_rows(data, most))[0]
        is_stable = validate_clusters(data, found, None, structure).stability.mean() > 0.85
    seeds = adjusted_rand_score(found.labels, reseeded.labels)
    rows = adjusted_rand_score(found.labels[most], thinned.labels)
    return figures | {
        "agreement with another seed": seeds,
        "stable, yet under 0.75": is_stable and seeds < 0.75,
        "agreement without 2% of the rows": rows,
        "stable, yet under 0.75 there": is_stable and rows < 0.75,
    }


def report(found, columns):
    folders = np.array([table.folder for table in found])
    header("folder", "tables", *columns)
    for folder in dict.fromkeys(folders):
        means = (np.array(values)[folders == folder].mean() for values in columns.values())
        row(folder, (folders == folder).sum(), *(f"{mean:.3f}" for mean in means))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--repeat", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    found, names = list(tables(options.data, options.cache)), np.array(list(criteria.WEIGHTS))
    folders = [table.folder for table in found]
    say = np.array([SAY.get(one, SAY_OF_GENERATED) / folders.count(one) for one in folders])
    with ProcessPoolExecutor(options.jobs) as workers:
        pools = list(workers.map(partial(pools_of, options.cache), found))

        def chosen(weights):
            return list(map(chosen_ari, pools, weights))

        def cross_validated(used):
            shuffles = (held_out_weights(found, pools, say, used, one) for one in range(SHUFFLES))
            return np.mean([chosen(weights) for weights in shuffles], axis=0)

        columns = {
            "cross-validated": cross_validated(names != ""),
            "present weights": chosen([list(criteria.WEIGHTS.values())] * len(pools)),
            "best candidate": [samples[-1].ari.max() for samples in pools],
        }
        header("criterion", "weight", "cross-validated loss without it")
        for name, weight in zip(names, fit(pools, say, names != ""), strict=True):
            without = cross_validated(names != name)
            loss = np.average(np.subtract(columns["cross-validated"], without), weights=say)
            row(name, f"{weight:.1f}", f"{loss:.3f}")
        if options.whole:
            weights = held_out_weights(found, pools, say, names != "")
            search = partial(whole_search, options.cache, options.repeat)
            results = list(workers.map(search, found, weights))
            columns |= {name: [one.get(name, np.nan) for one in results] for name in results[0]}
    report(found, columns)


if __name__ == "__main__":
    main()
