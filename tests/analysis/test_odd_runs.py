"""Every table and chart works on runs that are cut short, empty or very wide."""

import json

import pytest

from npuscope import KernelFault
from npuscope.charts import atomics, memory, vector
from npuscope.charts.selection import NOTHING, Selection

CHARTS = [
    *(memory.ub_map, memory.ub_curve, memory.dma_bandwidth, atomics.atomic_queue),
    *(vector.repeats_by_line, vector.repeats_by_core, vector.repeats_by_tile),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("entry", "cores", "fault"),
    [
        ("overflowing", 3, "ub-overflow"),
        ("overrunning", 3, "out-of-bounds"),
        ("stuck", 60, "deadlock"),
        ("nothing", 2, None),
        ("first_core_only", 2, None),
        ("two_phases", 300, None),
    ],
)
def test_tables_and_charts(launch, entry, cores, fault):
    try:
        run = launch(entry, cores=cores)
    except KernelFault as error:
        run = error.run
    assert run.findings.query("severity == 'error'")["kind"].tolist() == ([fault] if fault else [])
    summary = json.loads(json.dumps(run.summary(), allow_nan=False))
    assert len(run.instructions) == run.lines["instructions"].sum() == summary["instructions"]
    assert run.tiles["bytes_in"].sum() == run.cores["bytes_in"].sum() == summary["bytes_in"]
    assert 0 <= run.verdict.share <= 1 and "nan" not in repr(run)
    for picked in (NOTHING, Selection(core=cores - 1, window=(0.1, 0.2))):
        for chart in CHARTS:
            assert json.loads(chart(run, picked).to_json())["layout"]["height"] > 0
