"""The disk engine against a MiniBatchKMeans script, and the dask engine against dask-ml.

    python benchmarks/scale.py                      both parts, on small tables
    python benchmarks/scale.py disk 5e6 50e6        add --csv for text in place of Parquet
    python benchmarks/scale.py dask 5e6 --seed 11   the seed draws the columns, k and the rows

Every run goes from the files to a label for each row. Each is a process of its own on the disk
part, so its time includes imports. All labels are scored by their inertia in z-scores.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from timing import header, log_uniform, row, seeded_parser

FILE_ROWS, BATCH_ROWS = 250_000, 50_000
SEED, K, COLUMNS = 0, 8, 20  # `draw_shape` sets them, in each process.


def draw_shape(seed: int) -> None:
    global SEED, K, COLUMNS
    random = np.random.default_rng(seed)
    SEED, K, COLUMNS = seed, log_uniform(random, 4, 16), log_uniform(random, 12, 32)


def generate(folder: Path, rows: int, suffix: str) -> None:
    """Gaussian groups of unequal size."""
    import polars as pl

    random = np.random.default_rng([SEED, 1])
    centres, shares = random.normal(0, 2, (COLUMNS, K)), np.arange(3, K + 3)
    for number, (start, stop) in enumerate(pairwise([*range(0, rows, FILE_ROWS), rows])):
        values = centres[:, random.choice(K, stop - start, p=shares / shares.sum())]
        values += random.standard_normal(values.shape, np.float32)
        frame = pl.DataFrame({f"v{j}": column for j, column in enumerate(values)})
        if suffix == "csv":
            frame.write_csv(folder / f"{number:05}.csv", float_precision=5)
        else:
            frame.write_parquet(folder / f"{number:05}.parquet", compression="snappy")


def batches(folder: Path) -> Iterator[np.ndarray]:
    import pandas as pd
    import pyarrow.parquet as pq

    for path in sorted(folder.iterdir()):
        if path.suffix == ".csv":
            yield from (part.to_numpy() for part in pd.read_csv(path, chunksize=BATCH_ROWS))
        else:
            parts = pq.ParquetFile(path).iter_batches(BATCH_ROWS)
            yield from (part.to_pandas().to_numpy() for part in parts)


def inertia(folder: Path, labels: np.ndarray) -> float:
    """The mean squared distance of a row to its group's mean, in z-scores."""
    sums, squares, done = np.zeros((K, COLUMNS)), np.zeros(COLUMNS), 0
    for batch in batches(folder):
        sums += np.eye(K)[labels[done : done + len(batch)]].T @ batch
        squares += np.einsum("ij,ij->j", batch, batch)
        done += len(batch)
    sizes = np.maximum(np.bincount(labels, minlength=K), 1)
    within = squares - (sums**2 / sizes[:, None]).sum(axis=0)
    return float((within / (squares - sums.sum(axis=0) ** 2 / done)).sum())


def run_scikit_learn(folder: Path, labels: Path) -> dict:
    """One pass to scale, one to fit and one to label."""
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.preprocessing import StandardScaler

    scaler, kmeans = StandardScaler(), MiniBatchKMeans(K, random_state=0)
    for batch in batches(folder):
        scaler.partial_fit(batch)
    for batch in batches(folder):
        kmeans.partial_fit(scaler.transform(batch))
    with labels.open("wb") as file:
        for batch in batches(folder):
            file.write(kmeans.predict(scaler.transform(batch)).astype(np.int32).tobytes())
    return {}


def run_covey(folder: Path, labels: Path, **options) -> dict:
    """The whole job, with its verdict and profiles. Returns the seconds of each stage."""
    import covey
    from covey import progress
    from covey.engines.chunked_rows import ChunkedRows

    stages, passes, plain = Counter(), [], ChunkedRows.sum_clusters

    class Stopwatch(progress.Listener):
        task, since = "Starting", time.perf_counter()

        def advance(self, task, done, total):
            now = time.perf_counter()
            stages[self.task] += now - self.since
            self.task, self.since = task, now

    def timed_pass(rows, centres):
        start = time.perf_counter()
        sums = plain(rows, centres)
        passes.append((time.perf_counter() - start, sums.nbytes * len(rows._starts.items)))
        return sums

    ChunkedRows.sum_clusters = timed_pass
    try:
        with progress.listening(Stopwatch()):
            result = covey.cluster(folder, k=K, method="kmeans", **options)
            progress.advance("Finished")
    finally:
        ChunkedRows.sum_clusters = plain
    result.labels.astype(np.int32, copy=False).tofile(labels)
    scratch = sum(file.stat().st_size for file in labels.parent.glob("covey-*/*"))
    return {"stages": stages, "passes": passes, "scratch": scratch}


RUNS = {
    "MiniBatchKMeans.partial_fit": run_scikit_learn,
    "Covey": lambda folder, labels: run_covey(folder, labels, engine="disk"),
    "Covey, with --out": lambda folder, labels: run_covey(
        folder, labels, engine="disk", out=labels.with_name("out")
    ),
}


def child(name: str, folder: str, labels: str) -> None:
    """One run. The peak is read from /proc, since rusage inherits that of the parent."""
    tempfile.tempdir = str(Path(labels).parent)  # There the scratch files are its own.
    facts = RUNS[name](Path(folder), Path(labels))
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    peaks = [f"{int(line.split()[1]) * 1024 / 1e6:,.0f}" for line in lines if "VmHWM" in line]
    print(json.dumps(facts | {"peak": peaks[0] if peaks else "?"}))


def print_passes(rows: int, facts: dict) -> None:
    header(f"Covey's stages, {rows:,} rows", "Seconds")
    for task, seconds in facts["stages"].items():
        if seconds >= 0.05:
            row(task, f"{seconds:.2f}")
    seconds, sent = np.mean(facts["passes"], axis=0)
    print(
        f"\nPasses of Lloyd's loop: {len(facts['passes'])}. Each took {seconds:.3f} s, read "
        f"{rows * COLUMNS * 8 / 1e6:,.0f} MB of rows and returned "
        f"{sent / 1e3:,.0f} kB of sums or more."
    )


def disk(folder: Path, labels: Path, rows: int) -> None:
    header(
        f"{rows:,} x {COLUMNS}, k = {K}",
        "Seconds",
        "Speed",
        "Peak MB",
        "Scratch MB",
        "Inertia per row",
    )
    times = []
    for name in RUNS:
        start = time.perf_counter()
        command = [sys.executable, __file__, f"--seed={SEED}", "--child", name, folder, labels]
        facts = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        times.append(time.perf_counter() - start)
        score = inertia(folder, np.fromfile(labels, np.int32))
        sizes = facts["peak"], f"{facts.get('scratch', 0) / 1e6:,.0f}"
        row(name, f"{times[-1]:.1f}", f"{times[0] / times[-1]:.1f}x", *sizes, f"{score:.5f}")
    print_passes(rows, facts)


def run_dask_ml(folder: Path, labels: Path) -> dict:
    import dask.dataframe as dd
    from dask_ml.cluster import KMeans

    is_text = any(folder.glob("*.csv"))
    frame = dd.read_csv(str(folder / "*.csv")) if is_text else dd.read_parquet(folder)
    points = frame.persist().to_dask_array(lengths=True)
    points = ((points - points.mean(axis=0)) / points.std(axis=0)).persist()
    KMeans(K, random_state=0).fit(points).labels_.compute().astype(np.int32).tofile(labels)
    return {}


def dask(folder: Path, labels: Path, rows: int) -> None:
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(**local) as cluster, Client(cluster):
        runs = {
            "dask-ml KMeans": run_dask_ml,
            "Covey": lambda *paths: run_covey(*paths, scheduler=cluster.scheduler_address),
        }
        with tempfile.TemporaryDirectory() as small:  # Workers import and compile once.
            generate(Path(small), 30_000, "parquet")
            for run in runs.values():
                run(Path(small), labels)
        title = f"{rows:,} x {COLUMNS}, {len(cluster.workers)} workers"
        header(title, "Seconds", "Speed", "Inertia per row")
        times = []
        for name, run in runs.items():
            start = time.perf_counter()
            facts = run(folder, labels)
            times.append(time.perf_counter() - start)
            score = inertia(folder, np.fromfile(labels, np.int32))
            row(name, f"{times[-1]:.1f}", f"{times[0] / times[-1]:.1f}x", f"{score:.5f}")
    print_passes(rows, facts)


def main() -> None:
    parts = {"disk": (disk, 2e6), "dask": (dask, 5e5)}
    parser = seeded_parser(__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("rows", nargs="*", type=float)
    parser.add_argument("--csv", action="store_true")
    parser.add_argument("--out", action="store_true", help="also time writing labels.csv")
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    draw_shape(given.seed)
    if given.child:
        child(*given.child)
        return
    if not given.out:
        del RUNS["Covey, with --out"]
    for part, usual in [parts[given.part]] if given.part else parts.values():
        for rows in map(int, given.rows or [usual]):
            with tempfile.TemporaryDirectory() as name:
                (folder := Path(name, "table")).mkdir()
                generate(folder, rows, "csv" if given.csv else "parquet")
                part(folder, Path(name, "labels"), rows)


if __name__ == "__main__":
    main()
