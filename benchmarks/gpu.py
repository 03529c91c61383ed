"""The gpu engine beside flash-kmeans and PyTorch. Needs an NVIDIA GPU; absent peers are left out.

Usage: python benchmarks/gpu.py [--seed 11] [--rows 10000000 ...] [--silhouette-rows 1000000]
"""

import importlib.util
import sys
from functools import partial

import numpy as np
from timing import fastest, header, log_uniform, row, seeded_parser, sum_up

from covey.algorithms.lloyd import lloyd, solution_from
from covey.engines.dispatch import open_rows, require
from covey.errors import CoveyError
from covey.metrics import silhouette_score

# Ranges of columns and of k, with two shapes from each.
RANGES = [((2, 16), (4, 64)), ((16, 128), (4, 256)), ((128, 1536), (256, 4096))]
EMBEDDINGS = 768, 1024
MOST_CELLS = 2**30  # Wide shapes get fewer rows.
PASSES = 10


def blobs(rows, width, k, seed):
    """Blobs that overlap, so that Lloyd's loop does not come to rest within the passes."""
    random = np.random.default_rng(seed)
    labels = random.integers(k, size=rows)
    points = random.standard_normal((rows, width), np.float32)
    points += (random.standard_normal((k, width)) / np.sqrt(width)).astype(np.float32)[labels]
    return points, labels


def by_product(part, centres):
    import torch

    return torch.addmm(centres.square().sum(1), part, centres.T, alpha=-2).argmin(1)


def by_gaps(part, centres):
    """Compiled, this is one kernel that never writes the distances."""
    return (part[:, None] - centres).square().sum(2).argmin(1)


def with_pytorch(points, centres, assign=by_product):
    """Lloyd's loop that never waits for the device. A matrix product sums, without atomics."""
    import torch

    for _ in range(PASSES):
        sums, sizes = torch.zeros_like(centres), torch.zeros_like(centres[:, 0])
        for part in points.split(min(2**22, 2**28 // len(centres))):
            members = part.new_zeros(len(part), len(centres))
            members.scatter_(1, assign(part, centres)[:, None], 1.0)
            sums.addmm_(members.T, part)
            sizes += members.sum(0)
        centres = torch.where(sizes[:, None] > 0, sums / sizes[:, None], centres)
    return centres.cpu().numpy()


def with_flash_kmeans(points, centres):
    # The package's own name for it falls back to plain PyTorch if Triton is missing.
    from flash_kmeans.kmeans_triton_impl import batch_kmeans_Euclid

    _, found, _ = batch_kmeans_Euclid(
        points[None], len(centres), max_iters=PASSES, tol=0.0, init_centroids=centres[None].clone()
    )
    return found[0].cpu().numpy()


def find_peers():
    if not importlib.util.find_spec("torch"):
        return {}
    import torch

    torch.set_float32_matmul_precision("high")  # TF32, as in flash-kmeans. The inertia will tell.
    compiled = partial(with_pytorch, assign=torch.compile(by_gaps, dynamic=False))
    peers = {"PyTorch": with_pytorch, "torch.compile": compiled}
    if importlib.util.find_spec("flash_kmeans"):
        peers["flash-kmeans"] = with_flash_kmeans
    return peers


def time_peer(peer, rows, points, start):
    """Seconds a pass, and the inertia at the centres that it ends with."""
    import torch

    torch.compiler.reset()  # After a few shapes, torch.compile would stop compiling.
    run = partial(peer, torch.from_numpy(points).cuda(), torch.from_numpy(start).cuda())
    run()
    seconds, centres = fastest(run)
    centres = centres.astype(np.float64) - rows.origin
    return seconds / PASSES, solution_from(rows, centres, rows.sum_clusters(centres), 0).inertia


def compare_shape(n_rows, width, k, peers, seed):
    """Print its row. Returns how many times as long the fastest peer takes, if any ran."""
    points, _ = blobs(n_rows, width, k, seed)
    rows, start = open_rows(points, None, "gpu"), points[:k].copy()
    run = partial(lloyd, rows, start.astype(np.float64) - rows.origin, PASSES)
    run()
    seconds, found = fastest(run)
    seconds /= found.iterations + 1  # One more pass measures the last centres.
    unlike = rows.labels(found.centres) != open_rows(points).labels(found.centres)
    cells, times = [], []
    for name, peer in peers.items():
        try:
            theirs, inertia = time_peer(peer, rows, points, start)
        except Exception as error:  # A peer may not take every shape.
            print(f"{name}: {error}", file=sys.stderr)
            cells.append(f"failed: {type(error).__name__}")
        else:
            cells.append(f"{1000 * theirs:,.2f} ({inertia / found.inertia:.5f})")
            times.append(theirs)
        sys.modules["torch"].cuda.empty_cache()  # Else Covey may lack room, and stream its rows.
    shape, rate = f"{n_rows:,} x {width}, {k}", f"{points.nbytes / seconds / 1e9:,.0f}"
    row(shape, f"{1000 * seconds:,.2f}", rate, np.count_nonzero(unlike), *cells)
    return min(times) / seconds if times else None


def compare_passes(counts, seed):
    peers, random = find_peers(), np.random.default_rng(seed)
    shapes = [[log_uniform(random, *limits) for limits in pair] for pair in sorted(RANGES * 2)]
    names = [f"{name} ms a pass (inertia / Covey's)" for name in peers]
    header("Rows x columns, k", "Covey ms a pass", "GB/s", "Labels unlike the CPU's", *names)
    ratios = [
        compare_shape(min(count, MOST_CELLS // width), width, k, peers, seed)
        for count in counts
        for width, k in (*shapes, EMBEDDINGS)
    ]
    if any(ratios):
        sum_up([ratio for ratio in ratios if ratio])


def time_silhouette(n_rows, seed):
    points, labels = blobs(n_rows, 16, 8, seed)
    few = points[:20_000], labels[:20_000]
    gap = abs(silhouette_score(*few, engine="gpu") - silhouette_score(*few))
    seconds, _ = fastest(partial(silhouette_score, points, labels, engine="gpu"))
    header("Exact silhouette", "Seconds", "Gap to the CPU's, on 20,000 rows at most")
    row(f"{n_rows:,} x 16", f"{seconds:.2f}", f"{gap:.0e}")


def main():
    parser = seeded_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000])
    parser.add_argument("--silhouette-rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    try:
        require("gpu")
    except CoveyError as error:
        sys.exit(str(error))
    compare_passes(arguments.rows, arguments.seed)
    time_silhouette(arguments.silhouette_rows, arguments.seed)


if __name__ == "__main__":
    main()
