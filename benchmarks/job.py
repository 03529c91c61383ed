"""The whole default job beside the usual scikit-learn script; start-up, memory and wide tables.

The seed draws the shapes of `drawn`, and the rows of every table.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
from timing import fastest, header, log_uniform, row, run_parts, sum_up

import covey
from covey.metrics import adjusted_rand_score


def table(rows, columns, spread, seed, *, k=5, mixed=False, dtype=np.float64):
    """`k` groups whose centres lie about `spread` standard deviations apart, and their labels."""
    random = np.random.default_rng([rows, columns, seed])
    truth = random.integers(k, size=rows)
    centres = random.normal(size=(k, columns)) * spread / np.sqrt(2 * columns)
    points = random.standard_normal((rows, columns), dtype) + centres.astype(dtype)[truth]
    frame = pl.DataFrame(points)
    if mixed:
        levels = np.where(random.random(rows) < 0.8, truth, random.integers(k, size=rows))
        frame = frame.with_columns(
            region=pl.Series(list(ascii_lowercase)).gather(levels), member=levels > k // 2
        )
    return frame, truth


def drawn_tables(seed):
    """A table for each order of size, narrow and wide: its description, frame and labels."""
    random = np.random.default_rng(seed)
    for rows, columns in (
        ((150, 1_500), (3, 30)),
        ((150, 1_500), (300, 3_000)),
        ((3_000, 15_000), (3, 30)),
        ((3_000, 15_000), (100, 1_000)),
        ((15_000, 150_000), (3, 30)),
        ((15_000, 50_000), (50, 500)),
        ((500_000, 2_000_000), (3, 30)),
    ):
        rows, columns = log_uniform(random, *rows), log_uniform(random, *columns)
        k, (clear, mixed, single) = int(random.integers(3, 10)), random.random(3) < 0.5
        spread = (8 if clear else 4) * max(columns / rows, 1) ** 0.25 * (1 + columns / 1000) ** 0.5
        dtype = np.float32 if single else np.float64
        traits = ["clear" if clear else "overlapping", *["mixed"][: int(mixed)], dtype.__name__]
        name = f"{rows:,} x {columns:,}, {k} groups, {', '.join(traits)}"
        yield name, *table(rows, columns, spread, seed, k=k, mixed=mixed, dtype=dtype)


def script(frame):
    """Scale, run KMeans for k from 2 to 10, and keep the best silhouette."""
    words = frame.select(pl.col(pl.String)).columns
    points = StandardScaler().fit_transform(
        (frame.to_dummies(words) if words else frame).to_numpy()
    )
    sample = 10_000 if len(points) > 20_000 else None
    fits = [KMeans(k, random_state=0).fit_predict(points) for k in range(2, 11)]
    return max(
        fits,
        key=lambda labels: silhouette_score(points, labels, sample_size=sample, random_state=0),
    )


def command(*arguments, environment=None):
    run = [sys.executable, "-m", "covey", *map(str, arguments)]
    subprocess.run(run, check=True, capture_output=True, env=os.environ | (environment or {}))


def beside_the_script(tables):
    header("table", "Covey s", "script s", "ratio", "adjusted Rand: Covey", "script")
    ratios = []
    for name, frame, truth in tables:
        ours, result = fastest(partial(covey.cluster, frame), enough=3)
        theirs, labels = fastest(partial(script, frame))
        ratios.append(theirs / ours)
        scores = (adjusted_rand_score(truth, each) for each in (result.labels, labels))
        row(
            name,
            f"{ours:.2f}",
            f"{theirs:.2f}",
            f"{ratios[-1]:.1f}x",
            *map("{:.3f}".format, scores),
        )
    sum_up(ratios)


def drawn(seed):
    """`covey.cluster()`, verdict and names included, on shapes that the seed draws."""
    beside_the_script(drawn_tables(seed))


def fixed(seed):
    """The same on three shapes that are compared from release to release."""
    beside_the_script(
        (f"{rows:,} x {columns:,}", *table(rows, columns, spread, seed, dtype=dtype))
        for rows, columns, spread, dtype in (
            (20_000, 20, 9, np.float64),
            (6_000, 784, 7, np.float64),
            (2_000, 2_000, 20, np.float32),
        )
    )


def many(seed):
    """`covey.cluster()` with a large k, on 20,000 x 20."""
    header("k", "seconds")
    frame, _ = table(20_000, 20, 9, seed)
    for k in (100, 500):
        row(k, f"{fastest(partial(covey.cluster, frame, k=k), enough=3)[0]:.1f}")


def start(seed):
    """Seconds from the shell's prompt. The first run ever also compiles."""
    header("covey --help", "200 rows, first ever", "200 rows, warm")
    with tempfile.TemporaryDirectory() as folder:
        table(200, 8, 7, seed, mixed=True)[0].write_csv(file := Path(folder, "table.csv"))
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(Path(folder, "cache")))
        job = partial(command, "cluster", file, "--out", folder, environment=caches)
        times = fastest(partial(command, "--help")), fastest(job, 1), fastest(job, enough=9)
        row(*(f"{seconds:.2f}" for seconds, _ in times))


PEAK = """
import json, re, numpy as np, covey
peak = lambda: int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024
points = np.random.default_rng({seed}).standard_normal((30_000, {columns}), np.{dtype})
covey.cluster(points[:2000])
before = peak()
points = np.random.default_rng({seed}).standard_normal(({rows}, {columns}), np.{dtype})
points[::3] += 2
covey.cluster(points, engine="memory")
print(json.dumps([before, peak(), points.nbytes]))
"""


def memory(seed):
    """Peak resident memory of `covey.cluster()` on an array, the array included. For Linux."""
    header("array", "data MB", "start-up MB", "peak MB", "(peak - start-up) / data")
    for rows, columns, dtype in ((2_000_000, 20, "float64"), (2_000_000, 20, "float32")):
        code = PEAK.format(rows=rows, columns=columns, dtype=dtype, seed=seed)
        before, peak, data = json.loads(subprocess.check_output([sys.executable, "-c", code]))
        sizes = (size // 10**6 for size in (data, before, peak))
        row(f"{rows:,} x {columns}, {dtype}", *sizes, f"{(peak - before) / data:.1f}")


WIDE = """
import json, re, time, numpy as np, covey
random = np.random.default_rng({seed})
truth = random.integers(5, size=300)
points = random.standard_normal((300, {columns}))
points += 0.3 * random.standard_normal((5, {columns}))[truth]
covey.cluster(points[:, :200])
start = time.perf_counter()
labels = covey.cluster(points).labels
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([seconds, peak, covey.metrics.adjusted_rand_score(truth, labels)]))
"""


def wide(seed):
    """`covey.cluster()` on 300 rows, and the peak memory of its whole process. For Linux."""
    header("columns", "seconds", "peak MB", "adjusted Rand")
    for columns in (2_500, 10_000, 50_000):
        code = WIDE.format(columns=columns, seed=seed)
        seconds, peak, score = json.loads(subprocess.check_output([sys.executable, "-c", code]))
        row(f"{columns:,}", f"{seconds:.1f}", peak // 10**6, f"{score:.3f}")


if __name__ == "__main__":
    covey.cluster(table(3000, 4, 7, 0)[0])  # Compile first.
    run_parts(__doc__, drawn, fixed, many, start, memory, wide)
