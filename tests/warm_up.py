"""Reaches most compiled routines, so that the tests' workers find them in the cache."""

import npuscope
from npuscope.charts.gantt import gantt
from npuscope.charts.memory import ub_curve

for operator in ("hans_pdf", "adjacent_difference"):
    run = npuscope.profile(operator, shape=40_000)
    print(
        run.summary(), run.correctness, run.critical_path, run.tiles, run.explain(next(iter(run.outputs)), 1)
    )
    gantt(run), ub_curve(run)
