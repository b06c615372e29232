"""Rescheduling the 16 M-element HANS run, against the bincount baseline."""

import sys

from harness import Report, best_seconds, bincount_seconds, weights

import npuscope

ELEMENTS = 4096 * 4096


def retime_seconds(run: npuscope.Run) -> float:
    faster = run.chip.replace(hbm_gb_s=3200)
    return best_seconds(lambda: run.retime(faster).time_us)


def main() -> int:
    report = Report()
    run = npuscope.profile("hans_pdf", data=weights(ELEMENTS))
    seconds, rows = retime_seconds(run), len(run.trace)
    note = f"{seconds * 1e3:.0f} ms for {rows:,} instructions"
    report.at_most("retime, hans_pdf on 16 M bfloat16", seconds / bincount_seconds(), 12, "×", note)
    stored = sum(column.nbytes for column in vars(run.timeline).values() if hasattr(column, "nbytes"))
    report.at_most("Timeline memory, an instruction", stored / rows, 32, "B")

    small, large = (npuscope.profile("add", shape=(n,), tile=256) for n in (ELEMENTS // 10, ELEMENTS))
    growth = retime_seconds(large) / retime_seconds(small)
    report.at_most("retime, ten times the copies (add, tiles of 256)", growth, 12, "×")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
