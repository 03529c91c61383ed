"""What the benchmarks share: timing a call, and printing a table."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def fastest(call: Callable[[], Any], repeats: int = 5, enough: float = 1.0) -> tuple[float, Any]:
    """The shortest of a few runs, and the result. It stops early after `enough` seconds in all."""
    time.sleep(0.25)  # The last library's idle threads spin for a moment.
    times: list[float] = []
    while len(times) < repeats and sum(times) < enough:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: Any) -> None:
    """Print a row of it."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def milliseconds(seconds: Iterable[float]) -> list[str]:
    return [f"{1000 * each:,.1f}" for each in seconds]


def sum_up(ratios: Sequence[float]) -> None:
    """Print the geometric mean and the worst of the speed ratios."""
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x.")


def seeded_parser(description: str | None) -> argparse.ArgumentParser:
    """A command line with `--seed`, from which a benchmark draws its shapes and its tables."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=0, help="0 to 9 are for profiling")
    return parser


def run_parts(description: str | None, *parts: Callable[[int], None]) -> None:
    """Run the parts that the command line names, or else all, each with the seed."""
    parser = seeded_parser(description)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in parts))
    given = parser.parse_args()
    if unknown := set(given.parts) - {part.__name__ for part in parts}:
        parser.error(f"there is no part {unknown.pop()}")
    for part in parts:
        if part.__name__ in given.parts or not given.parts:
            print(f"\n{part.__doc__}")
            part(given.seed)


def log_uniform(random: Any, low: float, high: float) -> int:
    """A whole number from `low` to `high`, each order of magnitude being as likely."""
    return round(low * (high / low) ** random.random())
