import json
import re

import numpy as np
import pytest

import npuscope
from npuscope.analysis import work
from npuscope.analysis.atomics import contention_table
from npuscope.analysis.tables import lines_of
from npuscope.analysis.work import COUNTS
from npuscope.machine.isa import Op

PIPES = ("scalar", "vector", "mte2", "mte3")
TIMES = [f"{pipe}_{state}_us" for state in ("busy", "wait") for pipe in PIPES]


def test_cores_have_the_schedulers_busy_and_waiting_times(any_run):
    timeline = any_run.timeline
    expected = np.hstack([timeline.busy[:, : len(PIPES)], timeline.waiting[:, : len(PIPES)]])
    np.testing.assert_allclose(any_run.cores[TIMES], expected, rtol=1e-9, atol=1e-6)


def test_a_full_queue_counts_as_the_scalar_pipes_wait(launch):
    run = launch("scale", tiles=50, chip=npuscope.chip("910b1").replace(queue_depth=2))
    assert run.timeline.waiting[0, 0] > 0.4 * run.time_us
    assert run.lines["scalar_wait_us"].sum() == pytest.approx(run.timeline.waiting[0, 0])
    assert (
        run.lines.nlargest(1, "scalar_wait_us")["scalar_wait_us"].item() < run.timeline.waiting[0, 0] / 1.01
    )


def test_tiles_and_lines_add_up_to_cores(any_run):
    columns = [*COUNTS, *TIMES, "atomic_wait_us"]
    working = any_run.cores.query("tiles > 0")
    np.testing.assert_allclose(any_run.tiles.groupby("core")[columns].sum(), working[columns], atol=1e-6)
    np.testing.assert_allclose(any_run.lines[columns].sum(), any_run.cores[columns].sum(), atol=1e-6)


def test_the_lines_of_one_tile_add_up_to_it(small_run):
    run = small_run("add")
    lines = lines_of(run, 2, run.tile_map.rows(run.trace, 2, 7))
    tile = run.tiles.query("core == 2 and tile == 7")
    np.testing.assert_allclose(lines[[*COUNTS, *TIMES]].sum(), tile[[*COUNTS, *TIMES]].sum(), atol=1e-9)


def test_tables_agree_with_grouping_the_instructions(any_run):
    rows, sums = any_run.instructions, ["bytes_in", "bytes_out", "vector_repeats"]
    by_tile = rows.query("tile >= 0").groupby(["core", "tile"])
    assert by_tile[sums].sum().to_numpy().tolist() == any_run.tiles[sums].to_numpy().tolist()
    assert by_tile["start_us"].min().tolist() == any_run.tiles["start_us"].tolist()
    assert by_tile["end_us"].max().tolist() == any_run.tiles["end_us"].tolist()
    by_line = rows.astype({"file": str}).groupby(["file", "line"]).size()
    assert by_line.to_dict() == any_run.lines.set_index(["file", "line"])["instructions"].to_dict()


def test_the_summary_is_plain_data_that_agrees_with_the_tables(any_run):
    summary, cores = any_run.summary(), any_run.cores
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    for name in ("instructions", "bytes_in", "bytes_out", "vector_repeats", "atomic_wait_us"):
        assert summary[name] == pytest.approx(cores[name].sum())
    assert summary["busy_us"] == pytest.approx({pipe: cores[f"{pipe}_busy_us"].mean() for pipe in PIPES})
    assert summary["ub_reserved_bytes"] == cores["ub_reserved_bytes"].max()


def test_a_summary_worked_by_hand():
    summary = npuscope.profile("add", shape=(200,), dtype="float32", cores=1, tile=128, buffers=2).summary()
    assert (summary["cores"], summary["bytes_in"], summary["bytes_out"]) == (1, 1600, 800)
    assert (summary["vector_repeats"], summary["mask_utilisation"]) == (4, 200 / 256)
    assert (summary["ub_reserved_bytes"], summary["atomic_wait_us"]) == (6 * 512, 0)


def test_lines_quote_their_source(launch):
    (line,) = launch("scale").lines.query("vector_repeats > 0").to_dict("records")
    assert line["source"] == "asc.muls(scaled, tile, factor, count)"


def test_a_kernel_that_does_nothing_has_every_table(launch):
    run = launch("nothing", cores=2)
    assert run.atomics.empty and run.findings.empty
    assert run.cores["mask_utilisation"].isna().all()
    assert run.summary()["mask_utilisation"] == run.summary()["ub_reserved_bytes"] == 0
    assert run.verdict.bound == "launch"


def test_atomic_copies_to_one_address_take_turns(small_run):
    atomics = small_run("hans").atomics
    assert sorted(atomics["core"]) == [0, 1, 2]
    assert atomics[["tensor", "offset", "bytes"]].drop_duplicates().to_numpy().tolist() == [["pdf", 0, 1024]]

    run = small_run("scatter_add")
    waits = run.atomics.dropna(subset="holder")
    assert len(waits) and (waits["holder"] != waits["core"]).all()
    holders = run.atomics.set_index("row").loc[run.timeline.blame[waits["row"]]]
    assert holders["core"].tolist() == waits["holder"].tolist()
    assert (
        waits["shared_offset"].to_numpy() == np.maximum(waits["offset"], holders["offset"].to_numpy())
    ).all()
    pairs = contention_table(run.atomics)
    assert pairs["waits"].sum() == len(waits)
    assert pairs["wait_us"].sum() == pytest.approx(run.summary()["atomic_wait_us"])


def test_no_core_waits_without_overlap():
    run = npuscope.profile("scatter_add", shape=(6, 20, 100), cores=6, overlap=0)
    assert len(run.atomics) and run.summary()["atomic_wait_us"] == 0
    assert contention_table(run.atomics).empty


def test_the_verdict_on_hans_names_the_compare_and_the_gather():
    run = npuscope.profile("hans_pdf", shape=(65536,))
    named = run.lines[run.lines["line"].isin([line for _, line in run.verdict.lines])]
    assert [re.search(r"asc\.(\w+)", source)[1] for source in named["source"]] == [
        "compare_scalar",
        "gather_mask",
    ]
    assert re.fullmatch(
        r"Vector-bound: \d+ % of [\d.]+ µs goes to lines \d+ and \d+ \(\d+–\d+ µs in a model\)",
        str(run.verdict),
    )
    assert run.verdict.share == pytest.approx(named["vector_busy_us"].sum() / 2 / run.time_us, rel=0.02)


@pytest.mark.parametrize(
    ("operator", "options", "bound"),
    [
        ("add", {"shape": (1 << 22,)}, "mte2"),
        ("ones_like", {"shape": (1 << 24,)}, "mte3"),
        ("ones_like", {"shape": (1,), "chip": npuscope.chip("910b1").replace(launch_ns=9000)}, "launch"),
        ("scatter_add", {"overlap": 1, "chip": npuscope.chip("910b1").replace(atomic_ns=9000)}, "atomic"),
        (
            "add",
            {"shape": (9999,), "tile": 8, "chip": npuscope.chip("910b1").replace(issue_cycles=999)},
            "scalar",
        ),
    ],
)
def test_the_verdict_finds_the_bound(operator, options, bound):
    verdict = npuscope.profile(operator, **options).verdict
    assert verdict.bound == bound
    assert 0.5 < verdict.share <= 1


def test_the_verdict_counts_every_wave(launch):
    slow_loads = npuscope.chip("910b1").replace(cores=2, read_gb_s=0.01)
    verdict = launch("scale", cores=10, chip=slow_loads).verdict
    assert verdict.bound == "mte2" and verdict.share > 0.8


def test_rows_are_picked_across_pieces(small_run, monkeypatch):
    monkeypatch.setattr("npuscope.support.spill.PIECE", 7)
    run = small_run("add")
    loads = run.trace.forms["op"] == Op.LOAD_PAD
    expected = run.instructions.query("bytes_in > 0")
    assert work.rows_of(run.trace, loads).tolist() == expected.index.tolist()
    assert work.rows_of(run.trace, loads, 2).tolist() == expected.query("core == 2").index.tolist()
