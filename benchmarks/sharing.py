"""Saving, opening and reporting the 16 M-element HANS run, against the bincount baseline."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import Report, best_seconds, bincount_seconds, weights

import npuscope
from npuscope.output.report import report_html

ELEMENTS = 4096 * 4096


def seconds(run: npuscope.Run, path: Path) -> dict[str, float]:
    return {
        "save": best_seconds(lambda: run.save(path)),
        "open": best_seconds(lambda: npuscope.open_run(path)),
    }


def main() -> int:
    report = Report()
    small, large = (npuscope.profile("hans_pdf", data=weights(n)) for n in (ELEMENTS // 8, ELEMENTS))
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.npuscope")
        short, long = seconds(small, path), seconds(large, path)
        size, rows = path.stat().st_size, len(large.trace)
    for step, taken in long.items():
        note = f"{taken * 1e3:.0f} ms for {rows:,} instructions"
        report.at_most(f"{step}, hans_pdf on 16 M bfloat16", taken / bincount_seconds(), 25, "×", note)
        report.at_most(f"{step}, eight times the instructions", taken / short[step], 10, "×")
    report.at_most(
        "File, an instruction, less the tensor", (size - 2 * ELEMENTS) / rows, 2, "B", f"{size:,} B"
    )
    report.at_most("HTML report", len(report_html(large)) / 1e6, 8, "MB")
    report.at_most("Notebook display", len(large._repr_html_()) / 1e3, 60, "kB")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
