"""Reading and ranking a capture of a million rows, against pandas reading the same file."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Report, best_seconds

from npuscope import open_capture
from npuscope.machine.architecture import VECTOR_CORE

ROWS = 1_000_000
_DISTINCT_ROWS = 50_000
_OPERATORS = 2000
_OTHER_COLUMNS = 30


def write_capture(path: Path, rows: int) -> None:
    """As wide as a real op_summary with pipe times."""
    rng = np.random.default_rng(0)
    shapes = [f'"32,{length},64"' for length in rng.integers(1, _OPERATORS + 1, _DISTINCT_ROWS)]
    time = rng.lognormal(3, 1, _DISTINCT_ROWS)
    columns = {"Op Name": "aclnnMul_MulAiCore_Mul", "OP Type": "Mul", "Task Type": "AI_VECTOR_CORE"}
    columns |= {"Task Duration(us)": time, "Block Num": 40, "aiv_total_cycles": (time * 72_000).astype(int)}
    for side in ("Input", "Output"):
        columns |= {f"{side} Shapes": shapes, f"{side} Data Types": "FLOAT"}
    for place, pipe in enumerate(("", *(f"{pipe.profiler}_" for pipe in VECTOR_CORE.pipes)), 1):
        columns[f"aiv_{pipe}time(us)"] = time / place
    columns |= {f"ratio_{number}": rng.random(_DISTINCT_ROWS) for number in range(_OTHER_COLUMNS)}
    header, _, body = pd.DataFrame(columns).to_csv(index=False, float_format="%.3f").partition("\n")
    with path.open("w") as file:
        file.writelines([header, "\n", *[body] * (rows // _DISTINCT_ROWS)])


def main() -> int:
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_capture(small, ROWS // 10)
        write_capture(large, ROWS)
        tenth, whole = (best_seconds(lambda p=path: open_capture(p).ranking(), 1) for path in (small, large))
        baseline = 10 * best_seconds(lambda: pd.read_csv(small), 1)
        note = f"{whole:.1f} s for {large.stat().st_size >> 20} MiB"
    report.at_most("Read and rank a million rows, to pandas.read_csv", whole / baseline, 2, "×", note)
    report.at_most("Ten times the rows", whole / tenth, 12, "×")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
