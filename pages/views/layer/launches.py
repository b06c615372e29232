"""The table of a sequence's launches."""

from collections.abc import Callable

import pandas as pd

from npuscope.analysis.verdict import bound_title
from npuscope.charts import theme
from npuscope.recipes.sequence import SequenceRun
from npuscope.recipes.sequence.comparison import Comparison
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import tr, trp
from pages.widgets import tables
from pages.widgets.text import section


def table(run: SequenceRun, comparison: Comparison, open_launch: Callable[[str], None]) -> None:
    section(tr("All launches"), tr("Times are in µs. Click a row to open its launch in the other pages."))
    others = {name: each for name, each in comparison.chips.items() if name != run.chip.name}
    rows = pd.concat([run.launches, run.alone.drop(columns="launch")], axis=1)
    rows = rows.assign(**{f"on {name}": each.launches["time_us"] for name, each in others.items()})
    rows[["share", "in_l2"]] *= 100
    rows["bound"] = rows["bound"].map(bound_title)
    columns = {
        "launch": tables.text(tr("Name"), pinned=True),
        "kernel": tables.text(tr("Kernel")),
        "time_us": tables.number(tr("Time (µs)"), None, tables.MICROSECONDS),
        "share": tables.bar(
            trp("part", "Share"), None, "%.1f %%", float(rows["share"].max()), theme.ACCENT, 130
        ),
        "bound": tables.text(tr("Bound")),
        "in_l2": tables.number(
            tr("Inputs in L2"), tr("The share of its inputs that L2 holds at its start."), "%.0f %%"
        ),
        "cold_us": tables.number(tr("If cold"), tr("Its time on an empty L2."), tables.MICROSECONDS),
        "dirty_us": tables.number(
            tr("If dirty"), tr("Its time on an L2 full of output."), tables.MICROSECONDS
        ),
        **{
            f"on {name}": tables.number(name.upper(), tr(x.chip.title), tables.MICROSECONDS)
            for name, x in others.items()
        },
    }
    names = run.names

    def pick(row: int | None) -> None:
        if row is not None:
            open_launch(names[row])

    tables.table(as_text(rows), columns, 16, **tables.picking("layer-launches", None, pick))
