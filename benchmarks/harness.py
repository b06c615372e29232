"""What the benchmarks share: timing, the baseline, and a report of each figure beside its target."""

import argparse
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of `repeats` calls, after one that warms up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def weights(elements: int, dtype: Any = ml_dtypes.bfloat16, seed: int = 0) -> NDArray[Any]:
    """Normal values with the spread of a language model's weights."""
    values = np.random.default_rng(seed).standard_normal(elements, np.float32)
    values *= 0.02
    return values.astype(dtype, copy=False)


@cache
def bincount_seconds() -> float:
    """The baseline: NumPy's histogram of the top bytes of 4096 × 4096 bfloat16."""
    x = weights(4096 * 4096)
    return best_seconds(lambda: np.bincount(x.view(np.uint16) >> 8, minlength=256), repeats=5)


class Report:
    """Prints each figure as it comes, and remembers whether one missed its target."""

    def __init__(self) -> None:
        self.missed = False
        print(f"{'':<52}{'figure':>16}{'target':>16}{'ratio':>8}")

    def at_most(self, name: str, figure: float, target: float, unit: str, note: str = "") -> None:
        self._judge(name, figure, f"≤ {target:g} {unit}", figure / target, figure <= target, unit, note)

    def at_least(self, name: str, figure: float, target: float, unit: str, note: str = "") -> None:
        self._judge(name, figure, f"≥ {target:g} {unit}", figure / target, figure >= target, unit, note)

    def figure(self, name: str, figure: float, unit: str, note: str = "") -> None:
        """A figure that has no target."""
        print(f"{name:<52}{f'{figure:.3g} {unit}':>16}{'':>32}{note}", flush=True)

    @property
    def status(self) -> int:
        """The exit status: 1 if a target was missed."""
        return int(self.missed)

    def _judge(
        self, name: str, figure: float, target: str, ratio: float, met: bool, unit: str, note: str
    ) -> None:
        self.missed |= not met
        outcome = "ok" if met else "MISSED"
        print(
            f"{name:<52}{f'{figure:.3g} {unit}':>16}{target:>16}{ratio:>8.2f} {outcome:<7}{note}", flush=True
        )


def run_parts(description: str | None, *offered: Callable[[Report], None]) -> int:
    """Run those that the command line names, and return the exit status."""
    parts = {part.__name__: part for part in offered}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default, all")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - parts.keys():
        parser.error(f"there is no part {min(unknown)}")
    report = Report()
    for name in chosen:
        parts[name](report)
    return report.status
