"""What the live timeline is told agrees with the run's own tables."""

import json
import struct
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import npuscope
from npuscope.analysis.bandwidth import bandwidth
from npuscope.analysis.bins import binned_sum, halved
from npuscope.analysis.bookmarks import rows_near
from npuscope.analysis.start_up import without_start_up
from npuscope.analysis.work import form_lines
from npuscope.charts.activity import Activity
from npuscope.charts.critical import path_chart
from npuscope.explain.path import PLACES
from npuscope.live.parts import PARTS, packed
from npuscope.live.question import Question
from npuscope.machine.architecture import Pipe
from representative import REPRESENTATIVE

profiled = cache(npuscope.profile)


def ask(run, part, window=None, **fields):
    start, end = window or (0, run.time_us)
    return PARTS[part](run, Question(start=start, end=end, **fields))


def long_runs():
    """Their cores have several bookmarks each, and the second keeps its queues full."""
    return profiled("hans_pdf"), profiled("add", shape=(400_000,), cores=2, tile=64)


@pytest.mark.parametrize("operator", REPRESENTATIVE)
def test_every_part_packs_into_json_and_aligned_arrays(operator):
    run = profiled(operator)
    for part in PARTS:
        content = packed(ask(run, part, bins=37, lanes=5))
        (length,) = struct.unpack_from("<Q", content)
        pointers = []
        json.loads(content[8 : 8 + length], object_hook=pointers.append)
        for each in (each for each in pointers if "array" in each):
            assert (8 + length + each["offset"]) % 8 == 0
            np.frombuffer(content, each["array"], each["length"], 8 + length + each["offset"])


def test_an_array_comes_back_from_its_bytes():
    content = packed({"first": np.uint8([1, 2, 3]), "second": np.arange(6.0).reshape(2, 3).T})
    (length,) = struct.unpack_from("<Q", content)
    second = json.loads(content[8 : 8 + length])["second"]
    assert np.frombuffer(content, "f8", 6, 8 + length + second["offset"]).tolist() == [0, 3, 1, 4, 2, 5]


@pytest.mark.parametrize("which", [0, 1])
def test_a_window_from_a_bookmark_is_a_slice_of_the_whole(which):
    run = long_runs()[which]
    cores, forms = range(run.trace.cores), np.ones(len(run.trace.forms), bool)
    whole = Activity(run, (0, run.time_us), 1000, cores, len(cores), forms)
    for first in np.random.default_rng(0).integers(1, 990, 6):
        window = first * whole.bin_us, (first + 10) * whole.bin_us
        part = Activity(run, window, 10, cores, len(cores), forms)
        for name in ("busy", "waiting"):
            np.testing.assert_allclose(
                getattr(part, name), getattr(whole, name)[..., first : first + 10], atol=1e-4
            )
        near, table = rows_near(run, 1, window), run.instructions
        wanted = table.query("core == 1 and end_us >= @window[0] and ready_us <= @window[1]").index
        assert near.start <= wanted.min() and wanted.max() < near.stop
        assert near.stop - near.start < len(wanted) + 3 * 2048 < (table["core"] == 1).sum()


@pytest.mark.parametrize("which", [0, 1])
def test_ranges_add_up_to_the_table_of_lines(which):
    run = long_runs()[which]
    edges = [0, *np.sort(np.random.default_rng(1).uniform(0, run.time_us, 5)), run.time_us]
    parts = [ask(run, "sums", window) for window in pairwise(edges)]
    lines = without_start_up(run.lines)
    places = [
        form_lines(run.trace)[0].index(place) for place in zip(lines["file"], lines["line"], strict=True)
    ]
    for state in ("busy", "wait"):
        summed = sum(part[state] for part in parts)[places] * run.trace.cores
        np.testing.assert_allclose(
            summed[:, :4], lines[[f"{pipe.key}_{state}_us" for pipe in run.trace.pipes]], atol=1e-6
        )
    for name in ("instructions", "bytes_in", "active_lanes"):
        assert sum(part["counts"][name] for part in parts) == lines[name].sum()


def test_a_range_within_one_copy_is_all_that_copy_s():
    run = profiled("add", buffers=1)
    copy = run.instructions.query("core == 3 and pipe == 'mte3' and bytes_out > 0").iloc[1]
    window = np.interp([0.25, 0.75], [0, 1], [copy["start_us"], copy["end_us"]])
    stores = ask(run, "sums", tuple(window), core=3)["busy"][:, Pipe.MTE3]
    place = form_lines(run.trace)[0].index((copy["file"], copy["line"]))
    assert stores[place] == stores.sum() == pytest.approx(window[1] - window[0])


def test_bandwidth_and_mask_tracks_are_the_run_s():
    run = profiled("add", shape=(100_003,), tile=1000)
    answer = ask(run, "cores", bins=200)
    expected = halved(bandwidth(run.trace, run.timeline, (0, run.time_us), 400))
    np.testing.assert_allclose([answer["loaded"], answer["stored"]], expected, rtol=1e-4, atol=1e-3)
    assert ask(run, "cores", bins=1)["mask"][0] == pytest.approx(run.summary()["mask_utilisation"])
    assert np.isnan(answer["mask"][0]) and 0.8 < np.nanmin(answer["mask"]) < 1


@pytest.mark.parametrize("period", [0.8, 0.9, 1.1, 1.25])
def test_stripes_finer_than_a_pixel_come_out_flat(period):
    starts = np.arange(0, 300, period)

    def swing(levels):
        return np.ptp(levels[0, 5:-5])

    plain, fine = (binned_sum(starts, starts + period / 2, 1, 0, 1, (0, 300), bins) for bins in (300, 600))
    assert swing(halved(fine)) < min(0.07, swing(plain) / 2.5)
    assert halved(fine).sum() == pytest.approx(plain.sum())


def test_the_critical_path_is_even_where_the_kernel_is():
    run = npuscope.profile("hans_pdf", startup="loop")
    shares = ask(run, "path", bins=600)["busy"] / 255
    by_pipe = run.critical_path.groupby("pipe")["share"].sum()
    np.testing.assert_allclose(shares.mean(axis=1), by_pipe.reindex(PLACES, fill_value=0), atol=0.005)
    assert np.ptp(shares[Pipe.VECTOR, 20:60]) < 0.03
    vector = path_chart(run).data[2].z[0]
    assert vector[35:100].min() > 0.5 and np.ptp(vector[35:100]) < 0.08


def test_a_short_window_has_every_instruction_and_a_long_one_only_the_rare():
    run = profiled("hans_pdf")
    assert ask(run, "core", core=5)["rows"]["pipes"] == [Pipe.MTE2, Pipe.MTE3]
    start, end = window = run.time_us / 3, run.time_us / 3 + 1  # noqa: RUF059
    rows = ask(run, "core", window, core=5)["rows"]
    wanted = run.instructions.query("core == 5 and end_us >= @start and ready_us <= @end")
    assert rows["row"].tolist() == wanted.index.tolist() and len(wanted) > 30
    assert [rows["kinds"][kind]["name"] for kind in rows["kind"]] == wanted["op"].tolist()


def test_an_instruction_names_the_work_behind_the_flags_that_held_it():
    run = profiled("add", buffers=1)
    table = run.instructions.query("core == 0")
    add = table.query("op == 'Add'").index[1]
    last_load = table.query(f"bytes_in > 0 and row < {add}").index[-1]
    middle = table.loc[add, ["start_us", "end_us"]].mean()
    clicked = ask(run, "instruction", (middle - 0.001, middle + 0.001), core=0, pipe=Pipe.VECTOR)
    assert (clicked["row"], clicked["culprit"]["row"]) == (add, last_load)
    assert clicked["why"] == "It waited at a flag for"
    assert ask(run, "instruction", (0, 0.001), core=0, pipe=Pipe.VECTOR) == {}


def test_an_atomic_copy_names_the_core_that_held_it():
    run = profiled("hans_pdf")
    row = int(run.instructions.query("cause == 'atomic'").index[-1])
    held = ask(run, "instruction", row=row)
    assert held["culprit"]["core"] != held["core"] and "same addresses" in held["why"]


def test_the_ub_holds_what_was_loaded_and_not_yet_used():
    run = profiled("add", shape=(8192,), cores=1, buffers=1)
    first_load = run.instructions.query("bytes_in > 0").iloc[0]
    answer = ask(run, "ub", (first_load["start_us"], first_load["start_us"] + 0.002))
    held = {strip["name"]: live for strip, [live] in zip(answer["strips"], answer["live"], strict=True)}
    assert held == pytest.approx({"x_queue": 16384, "y_queue": 0, "z_queue": 0})
    assert answer["reserved"].tolist() == [3 * 16384]


def test_the_histogram_grows_to_numpy_s():
    run = profiled("hans_pdf")
    answer = ask(run, "picture", bins=50)
    counts = np.bincount(run.inputs["x"].view(np.uint16).ravel() >> 8)
    assert answer["counted"][-1].tolist() == answer["landed"][-1].tolist() == counts[counts > 0].tolist()
    assert 0.4 < answer["counted"][25].sum() / counts.sum() < 0.6 and not answer["landed"][25].any()


def test_other_operators_show_when_each_piece_of_a_tensor_is_copied():
    run = profiled("add", shape=(8192,), cores=1, buffers=1)
    x, _, z = ask(run, "picture")["tensors"]
    stores = run.instructions.query("bytes_out > 0")[["start_us", "end_us"]].to_numpy()
    np.testing.assert_array_equal(z["stores"], np.repeat(stores, 256, axis=0))
    assert np.isfinite(x["loads"]).all() and not np.isfinite(x["stores"]).any()
