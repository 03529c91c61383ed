"""How often the default job claims groups in single clouds, and its verdicts on real tables.

Usage: python benchmarks/verdict.py [DATA] [--trials N] [--runs N] [--folders NAME ...]

48 trials cover every size of cloud once. DATA holds folders of tables with a column `class`. Each
run of a table has another seed, and another order of rows and columns.
"""

import argparse
from pathlib import Path

import numpy as np
from clouds import FAMILIES, cloud
from selection_tables import read
from timing import header, row

import covey
from covey.metrics import adjusted_rand_score

GOOD_ARI = 0.45


def false_claims(trials: int) -> None:
    header("Single cloud", "Tables", "Distinct", "Overlapping", "Groups claimed")
    for family in FAMILIES:
        verdicts = [covey.cluster(cloud(family, trial)).verdict for trial in range(trials)]
        claims = [verdicts.count("distinct"), verdicts.count("overlapping")]
        row(family, trials, *claims, f"{sum(claims) / trials:.1%}")


def shuffled_run(table, seed: int) -> tuple[str, float]:
    """The verdict, and the adjusted Rand index of the groups."""
    table = table.sample(fraction=1, shuffle=True, seed=seed)
    columns = np.random.default_rng(seed).permutation(table.drop("class").columns).tolist()
    result = covey.cluster(table[columns], seed=seed)
    return result.verdict, adjusted_rand_score(table["class"].rank("dense"), result.labels)


def real_tables(paths: list[Path], runs: int) -> None:
    header("Table", "ARI", "Verdicts")
    scores, continua = [], []
    for path in paths:
        table = read(path)
        verdicts, each = zip(*(shuffled_run(table, seed) for seed in range(runs)), strict=True)
        scores.append(np.mean(each))
        continua.append(verdicts.count("continuum") / runs)
        row(f"{path.parent.name}/{path.stem}", f"{scores[-1]:.2f}", ", ".join(verdicts))
    continua, good = np.array(continua), np.array(scores) >= GOOD_ARI
    header("Tables", "Mean ARI", "Crossing continuum", f"Continuum where ARI is {GOOD_ARI} or more")
    crossing, missed = np.mean(continua % 1 > 0), continua[good].mean()
    row(len(paths), f"{np.mean(scores):.3f}", f"{crossing:.1%}", f"{missed:.1%} of {good.sum()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--folders", nargs="+", default=["labelled"])
    arguments = parser.parse_args()
    if arguments.trials:
        false_claims(arguments.trials)
    if arguments.data:
        folders = (arguments.data / name for name in arguments.folders)
        real_tables([path for one in folders for path in sorted(one.glob("*.*"))], arguments.runs)
