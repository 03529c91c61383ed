"""Run every timed benchmark in turn, in about 25 minutes: python benchmarks/everything.py DATA

DATA is a folder whose papers/ holds the tables that papers.py and surveys.py name.
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = Path(sys.argv[1])
    for script, *arguments in (
        ["job.py"],
        ["doors.py"],
        ["kmeans.py"],
        ["silhouette.py"],
        ["families.py"],
        ["papers.py", data / "papers", "speed"],
        ["read.py"],
        ["surveys.py", data],
        ["report.py"],
        ["scale.py", "disk", "5e6"],
        ["scale.py", "dask", "5e6"],
    ):
        print(f"\n## {script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script), *arguments], check=True)
