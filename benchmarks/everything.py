"""Run every timed benchmark in turn, in about 40 minutes: python benchmarks/everything.py DATA

DATA is a folder whose papers/ and texts/ hold the tables that the scripts name. constrained.py is
left out, as its peer needs an environment of its own.
"""

import subprocess
import sys
from pathlib import Path

from timing import seeded_parser

if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("data", type=Path)
    given = parser.parse_args()
    data, seed = given.data, f"--seed={given.seed}"
    for script, *arguments in (
        ["job.py", seed],
        ["doors.py", seed],
        ["kmeans.py", seed],
        ["sparse_kmeans.py", seed],
        ["silhouette.py", seed],
        ["families.py", seed],
        ["papers.py", data / "papers", "speed", seed],
        ["read.py", seed],
        ["surveys.py", data],
        ["rollup.py", seed],
        ["texts.py", data, "speed"],
        ["report.py", seed],
        ["scale.py", "disk", "5e6", seed],
        ["scale.py", "dask", "5e6", seed],
    ):
        print(f"\n## {script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
