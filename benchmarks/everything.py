"""Run every timed benchmark in turn, in about 25 minutes: python benchmarks/everything.py DATA

DATA is a folder whose papers/ holds the tables that papers.py and surveys.py name.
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
        ["job.py"],
        ["doors.py"],
        ["kmeans.py", seed],
        ["silhouette.py", seed],
        ["families.py"],
        ["papers.py", data / "papers", "speed"],
        ["read.py"],
        ["surveys.py", data],
        ["report.py"],
        ["scale.py", "disk", "5e6", seed],
        ["scale.py", "dask", "5e6", seed],
    ):
        print(f"\n## {script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
