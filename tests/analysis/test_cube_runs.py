"""Figures, tables and memories of runs with Cube cores, against what their kernels were told to do."""

import numpy as np
import pytest

import machine_bench
from cube_bench import A5, L0A, L0B, L0C, cube, to_l0
from cube_runs import F16, F32, MIXED, line, product_run
from npuscope.analysis.bandwidth import route_table
from npuscope.analysis.cores import core_title, pipes_of
from npuscope.analysis.occupancy import occupancy
from npuscope.analysis.tables import lines_per_core
from npuscope.charts.critical import path_chart, path_sums
from npuscope.charts.describe import Describer
from npuscope.charts.gantt import gantt
from npuscope.charts.selection import Selection
from npuscope.charts.vector import repeats_by_core
from npuscope.cli.printing.run import sections
from npuscope.machine.architecture import CUBE_ONLY, Memory, Mix, Pipe
from npuscope.machine.isa import Op
from npuscope.timing.profile_file import chip
from npuscope.timing.schedule import schedule

TILE = 128 * 64 * 128


@pytest.fixture(params=[(CUBE_ONLY, 2), (Mix(1, 1), 2), (MIXED, 2), (MIXED, 25)], ids=str)
def run(request):
    return product_run(*request.param)


def test_tables_add_up_to_the_schedulers_times_and_the_products(run):
    for table in (run.cores, run.tiles, run.lines):
        assert table["multiply_adds"].sum() == run.trace.blocks * 16 * TILE
        for pipe in run.trace.pipes:
            assert table[f"{pipe.key}_busy_us"].sum() == pytest.approx(run.timeline.busy[:, pipe].sum())
            assert table[f"{pipe.key}_wait_us"].sum() == pytest.approx(run.timeline.waiting[:, pipe].sum())
    assert run.instructions["multiply_adds"].sum() == run.summary()["multiply_adds"]
    assert run.cores["tiles"].tolist() == [4] * run.trace.cores
    assert run.critical_path["time_us"].sum() == pytest.approx(run.time_us)


def test_means_go_by_kind_of_core(run):
    summary = run.summary()
    for kind, cores in run.cores.groupby("kind"):
        assert summary["kinds"][kind]["busy_us"]["mte2"] == pytest.approx(cores["mte2_busy_us"].mean())
    cubes = run.cores[run.cores["kind"] == "cube"]
    assert summary["busy_us"]["cube"] == pytest.approx(cubes["cube_busy_us"].mean())
    by_line = lines_per_core(run).set_index("line")
    assert by_line["cube_busy_us"][line("mmad")] == pytest.approx(summary["busy_us"]["cube"])


def test_a_vector_run_has_nothing_of_the_cube(small_run):
    run = small_run("add")
    names = [*run.summary(), *run.cores, *run.lines, *run.functions, *run.instructions]
    assert not [name for name in names if any(word in name for word in ("cube", "l1", "kind", "multiply"))]
    assert gantt(run).layout.yaxis2.range == (3.5, -0.5)


def test_utilisation_is_of_the_whole_chip_and_of_whole_fractals():
    run = product_run(m=17, n=40)
    summary, asked = run.summary(), 2 * 16 * 17 * 64 * 40
    assert summary["fractal_utilisation"] == pytest.approx(17 * 40 / (32 * 48))
    assert summary["cube_utilisation"] == pytest.approx(asked / (24 * 4096 * 1850 * run.time_us))
    assert run.roofline.cube_share == pytest.approx(summary["cube_utilisation"])
    assert run.roofline.cube_peak_gop_s == pytest.approx(2 * 24 * 4096 * 1.85)


def test_hbm_is_asked_for_each_byte_once_and_l2_for_every_copy():
    few, many = product_run().roofline, product_run(blocks=24, tiles=8, steps=16).roofline
    assert (few.memory, few.bytes) == ("HBM", sum(each.nbytes for each in product_run().trace.tensors[:3]))
    assert (many.memory, many.bytes) == ("L2", 24 * 8 * (16 * 2 * 128 * 64 * 2 + 128 * 128 * 4))


@pytest.mark.parametrize("blocks", [2, 48])
def test_the_verdict_names_the_kind_of_core_where_the_pipe_does_not(blocks):
    loading, computing = (
        product_run(MIXED, blocks, ahead=4, **each) for each in ({"steps": 16}, {"passes": 40})
    )
    assert str(loading.verdict).startswith("Load-bound on the Cube cores: ")
    assert str(computing.verdict).startswith("Vector-bound: ")
    busy = computing.summary()["busy_us"]["vector"] * max(blocks / 24, 1)
    assert computing.verdict.share == pytest.approx(busy / computing.time_us)


def test_cores_are_named_by_kind_and_block():
    names = {
        mix: [core_title(product_run(mix).trace, core) for core in range(2 * mix.size)]
        for mix in (MIXED, Mix(1, 1))
    }
    assert names[MIXED] == ["Cube 0", "Vector 0.0", "Vector 0.1", "Cube 1", "Vector 1.0", "Vector 1.1"]
    assert names[Mix(1, 1)] == ["Cube 0", "Vector 0", "Cube 1", "Vector 1"]


def test_the_path_crosses_between_cores_at_their_flags():
    run = product_run(MIXED)
    crossing = run.critical_path.query("cause == 'cross-core flag'").set_index("line")["time_us"]
    assert crossing[line("vector_waits")] == pytest.approx(4 * run.chip.cross_flag_ns / 1e3)
    assert {line("fixpipe"), line("vector_store")} <= set(crossing.index)
    wait = run.instructions.query("core == 4 and op == 'CrossCoreWaitFlag'").index[0]
    assert "at a cross-core flag, for Cube 1's CrossCoreSetFlag" in Describer(run).row(wait)


@pytest.mark.parametrize(("memory", "nbytes"), [(Memory.L1, 16384), (Memory.L0B, 16384), (Memory.L0C, 65536)])
def test_each_memory_has_its_own_buffers_and_live_bytes(memory, nbytes):
    run = product_run(MIXED, l1=1, l0=1, l0c=1)
    occupied = occupancy(run.trace, run.timeline, 3, bins=1, memory=memory)
    last = occupied.buffers.iloc[-1]
    assert (occupied.buffers["address"][0], last["bytes"], last["use"]) == (0, nbytes, "used")
    assert (
        run.cores[f"{memory.name.lower()}_reserved_bytes"].tolist()
        == [occupied.buffers["bytes"].sum(), 0, 0] * 2
    )
    if memory is Memory.L0B:
        rows = run.instructions.query("core == 3")
        filled, read = (rows[rows["line"] == line(name)] for name in ("to_l0b", "mmad"))
        alive = (read["end_us"].to_numpy() - filled["start_us"].to_numpy()).sum()
        assert occupied.live.sum() == pytest.approx(nbytes * alive / run.time_us)


def test_a_result_that_fixpipe_puts_into_a_ub_is_live_there():
    shape = {"m": 16, "n": 16, "src_stride": 16, "dst_stride": 16, "layout": 1, "dual": 1}
    factors = {"src_dtype": F16, "src1": L0B}
    product = [*to_l0(L0A, 0, 512), *to_l0(L0B, 0, 512)]
    product += [cube(Op.MMAD, F32, L0C, L0A, factors, m=16, k=16, n=16, from_zero=1, b_dtype=F16)]
    product += [cube(Op.FIXPIPE, F32, 0, L0C, {"src_dtype": F32}, **shape)]
    product += [machine_bench.call(Op.CROSS_SET, mode=2, count=0, repeats=Pipe.FIX)]
    taking = [machine_bench.call(Op.DECLARE_TENSOR, length=512), machine_bench.call(Op.CROSS_WAIT, mode=2)]

    def program(core):
        return (each for each in ([*taking, machine_bench.store(1, 512)] if core else product))

    trace = machine_bench.run(
        program, A5, 1, {"mix": MIXED}, a=np.zeros(256, "f2"), c=np.zeros(128, "f4")
    ).trace
    occupied = occupancy(trace, schedule(trace, chip("950pr")), 2)
    assert occupied.buffers[["bytes_written", "bytes_read", "use"]].to_numpy().tolist() == [
        [512, 512, "used"]
    ]
    assert occupied.live.sum(axis=0).max() == pytest.approx(512)


def test_traffic_goes_by_route():
    routes = route_table(product_run(MIXED).trace).set_index(["source", "target"])["bytes"].to_dict()
    factor, result = 32 * 128 * 64 * 2, 8 * 128 * 128 * 4
    assert routes == {
        ("GM", "L1"): 2 * factor,
        **dict.fromkeys([("L1", "L0A"), ("L1", "L0B")], factor),
        **dict.fromkeys([("L0C", "GM"), ("GM", "UB"), ("UB", "GM")], result),
    }


def test_charts_have_the_lanes_of_each_kind_and_no_other(run):
    cube_lanes, vector_lanes = (
        ["Scalar", "MTE2", "MTE1", "Cube", "Fixpipe"],
        ["Scalar", "Vector", "MTE2", "MTE3"],
    )
    labels = gantt(run, Selection(core=0)).layout.annotations
    lanes = {
        axis: [x.text.split()[-1] for x in labels if x.yref == axis and "■" in x.text] for axis in ("y", "y2")
    }
    assert lanes == {"y": cube_lanes + vector_lanes * bool(run.trace.mix.vectors), "y2": cube_lanes}
    assert len(path_chart(run).layout.yaxis.ticktext) == len(pipes_of(run)) + 1
    assert sum(sum(bar.x) for bar in path_sums(run, "cause").data) == pytest.approx(run.time_us)
    if run.trace.mix.vectors:
        assert (
            list(repeats_by_core(run).data[0].customdata)
            == run.cores.query("kind == 'vector'")["core"].tolist()
        )


def test_the_command_line_gives_each_kind_its_pipes():
    alone, mixed = ("\n".join(map("\n".join, sections(product_run(mix)))) for mix in (CUBE_ONLY, MIXED))
    assert "2 of 24 Cube and 4 of 48 vector" in mixed and "Mean of 4 vector cores" in mixed
    assert "L0C 128 KiB (100 %)" in alone and "Mask" not in alone and "UB" not in alone
