"""The gpu engine beside flash-kmeans and PyTorch. Needs an NVIDIA GPU; absent peers are left out.

Usage: python benchmarks/gpu.py [--rows 10000000] [--silhouette-rows 1000000]
"""

import argparse
import importlib.util
import sys
from functools import partial

import numpy as np
from timing import fastest, header, milliseconds, row, sum_up

from covey.engines.choice import open_rows, require
from covey.errors import CoveyError
from covey.methods.lloyd import lloyd, solution_from
from covey.metrics import silhouette_score

SHAPES = [(4, 8), (4, 64), (16, 8), (16, 64), (64, 8), (64, 64)]
PASSES = 10


def clouds(rows, width, k):
    """Clouds that overlap, so that Lloyd's loop does not come to rest within the passes."""
    random = np.random.default_rng(0)
    labels = random.integers(k, size=rows)
    points = random.standard_normal((rows, width), np.float32)
    points += (random.standard_normal((k, width)) / np.sqrt(width)).astype(np.float32)[labels]
    return points, labels


def with_pytorch(points, centres):
    """A matrix product to assign and another to sum, a million rows at a time."""
    import torch

    for _ in range(PASSES):
        sums, sizes = torch.zeros_like(centres), torch.zeros_like(centres[:, 0])
        lengths = centres.square().sum(1)
        for part in points.split(2**20):
            scores = torch.addmm(lengths, part, centres.T, alpha=-2)
            labels = scores.argmin(1, keepdim=True)
            members = scores.zero_().scatter_(1, labels, 1.0)
            sums.addmm_(members.T, part)
            sizes += members.sum(0)
        centres = torch.where(sizes[:, None] > 0, sums / sizes[:, None], centres)
    return centres.cpu().numpy()


def with_flash_kmeans(points, centres):
    from flash_kmeans import batch_kmeans_Euclid

    found = batch_kmeans_Euclid(points[None], len(centres), PASSES, 0.0, centres[None].clone())
    return found[1][0].cpu().numpy()


def time_peer(peer, rows, points, start):
    """Seconds a pass, and the inertia at the centres that it ends with."""
    import torch

    run = partial(peer, torch.from_numpy(points).cuda(), torch.from_numpy(start).cuda())
    run()
    seconds, centres = fastest(run)
    centres = centres.astype(np.float64) - rows.origin
    return seconds / PASSES, solution_from(rows, centres, rows.sum_clusters(centres), 0).inertia


def compare_passes(n_rows):
    known = {"torch": with_pytorch, "flash_kmeans": with_flash_kmeans}
    peers = {name: peer for name, peer in known.items() if importlib.util.find_spec(name)}
    names = [f"{name} ms a pass (inertia / Covey's)" for name in peers]
    header("Rows x columns, k", "Covey ms a pass", "GB/s", "Labels unlike the CPU's", *names)
    ratios = []
    for width, k in SHAPES:
        points, _ = clouds(n_rows, width, k)
        rows, start = open_rows(points, None, "gpu"), points[:k].copy()
        run = partial(lloyd, rows, start.astype(np.float64) - rows.origin, PASSES)
        run()
        seconds, found = fastest(run)
        seconds /= found.iterations + 1  # One more pass measures the last centres.
        unlike = rows.labels(found.centres) != open_rows(points).labels(found.centres)
        cells, times = [], []
        for peer in peers.values():
            try:
                theirs, inertia = time_peer(peer, rows, points, start)
            except Exception as error:  # A peer may not take every shape.
                cells.append(f"failed: {type(error).__name__}")
                continue
            cells.append(f"{milliseconds([theirs])[0]} ({inertia / found.inertia:.5f})")
            times.append(theirs)
        ratios += [min(times) / seconds] if times else []
        shape, rate = f"{n_rows:,} x {width}, {k}", f"{points.nbytes / seconds / 1e9:,.0f}"
        row(shape, f"{1000 * seconds:,.2f}", rate, np.count_nonzero(unlike), *cells)
    if ratios:
        sum_up(ratios)


def time_silhouette(n_rows):
    points, labels = clouds(n_rows, 16, 8)
    few = points[:20_000], labels[:20_000]
    gap = abs(silhouette_score(*few, engine="gpu") - silhouette_score(*few))
    seconds, _ = fastest(partial(silhouette_score, points, labels, engine="gpu"))
    header("Exact silhouette", "Seconds", "Gap to the CPU's, on 20,000 rows at most")
    row(f"{n_rows:,} x 16", f"{seconds:.2f}", f"{gap:.0e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--silhouette-rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    try:
        require("gpu")
    except CoveyError as error:
        sys.exit(str(error))
    compare_passes(arguments.rows)
    time_silhouette(arguments.silhouette_rows)


if __name__ == "__main__":
    main()
