"""The whole default job beside the usual scikit-learn script; start-up, memory and wide tables.

Usage: python benchmarks/job.py [python] [many] [start] [memory] [wide] [SEED]
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
from timing import fastest, header, row

import covey

SEED = next((int(each) for each in sys.argv[1:] if each.isdecimal()), 2027)


def table(rows, columns, spread, *, mixed=False, dtype=np.float64):
    """Five groups whose centres lie about `spread` standard deviations apart, and their labels."""
    random = np.random.default_rng([rows, columns, SEED])
    truth = random.integers(5, size=rows)
    centres = random.normal(size=(5, columns)) * spread / np.sqrt(2 * columns)
    points = random.standard_normal((rows, columns), dtype) + centres.astype(dtype)[truth]
    frame = pl.DataFrame(points)
    if mixed:
        levels = np.where(random.random(rows) < 0.8, truth, random.integers(5, size=rows))
        frame = frame.with_columns(
            region=pl.Series(list("abcde")).gather(levels), member=levels > 2
        )
    return frame, truth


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


def python():
    """`covey.cluster()`, verdict and names included."""
    header("table", "Covey s", "script s", "ratio", "adjusted Rand: Covey", "script")
    for name, (frame, truth) in {
        "200 x 8, clear": table(200, 8, 9),
        "20,000 x 20, clear": table(20_000, 20, 9),
        "20,000 x 8, poor, mixed": table(20_000, 8, 4, mixed=True),
        "6,000 x 784, poor": table(6_000, 784, 7),
        "2,000 x 2,000, clear, float32": table(2_000, 2_000, 20, dtype=np.float32),
        "1,000,000 x 20, poor": table(1_000_000, 20, 4),
    }.items():
        ours, result = fastest(partial(covey.cluster, frame), enough=3)
        theirs, labels = fastest(partial(script, frame))
        scores = (
            covey.metrics.adjusted_rand_score(truth, each) for each in (result.labels, labels)
        )
        row(
            name,
            f"{ours:.2f}",
            f"{theirs:.2f}",
            f"{theirs / ours:.1f}x",
            *(f"{s:.3f}" for s in scores),
        )


def many():
    """`covey.cluster()` with a large k, on 20,000 x 20."""
    header("k", "seconds")
    frame, _ = table(20_000, 20, 9)
    for k in (100, 500):
        row(k, f"{fastest(partial(covey.cluster, frame, k=k), enough=3)[0]:.1f}")


def start():
    """Seconds from the shell's prompt. The first run ever also compiles."""
    header("covey --help", "200 rows, first ever", "200 rows, warm")
    with tempfile.TemporaryDirectory() as folder:
        table(200, 8, 7, mixed=True)[0].write_csv(file := Path(folder, "table.csv"))
        caches = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(Path(folder, "cache")))
        job = partial(command, "cluster", file, "--out", folder, environment=caches)
        times = fastest(partial(command, "--help")), fastest(job, 1), fastest(job, enough=9)
        row(*(f"{seconds:.2f}" for seconds, _ in times))


PEAK = """
import json, re, numpy as np, covey
peak = lambda: int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1]) * 1024
points = np.random.default_rng(0).standard_normal((30_000, {columns}), np.{dtype})
covey.cluster(points[:2000])
before = peak()
points = np.random.default_rng(0).standard_normal(({rows}, {columns}), np.{dtype})
points[::3] += 2
covey.cluster(points, engine="memory")
print(json.dumps([before, peak(), points.nbytes]))
"""


def memory():
    """Peak resident memory of `covey.cluster()` on an array, the array included. For Linux."""
    header("array", "data MB", "start-up MB", "peak MB", "(peak - start-up) / data")
    for rows, columns, dtype in ((2_000_000, 20, "float64"), (2_000_000, 20, "float32")):
        code = PEAK.format(rows=rows, columns=columns, dtype=dtype)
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


def wide():
    """`covey.cluster()` on 300 rows, and the peak memory of its whole process. For Linux."""
    header("columns", "seconds", "peak MB", "adjusted Rand")
    for columns in (2_500, 10_000, 50_000):
        code = WIDE.format(columns=columns, seed=SEED)
        seconds, peak, score = json.loads(subprocess.check_output([sys.executable, "-c", code]))
        row(f"{columns:,}", f"{seconds:.1f}", peak // 10**6, f"{score:.3f}")


if __name__ == "__main__":
    covey.cluster(table(3000, 4, 7)[0])  # Compile first.
    named = [each for each in sys.argv[1:] if not each.isdecimal()]
    for part in (python, many, start, memory, wide):
        if part.__name__ in named or not named:
            print(f"\n{part.__doc__}")
            part()
