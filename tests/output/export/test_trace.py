import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.output.export import cut, trace
from npuscope.recipes.launchfile import open_launch
from output.export.trace_rules import load
from paths import EXAMPLES


@pytest.fixture
def exported(tmp_path):
    def exported(run, **options):
        run.export(tmp_path / "trace.json", "trace", **options)
        return (tmp_path / "trace.json").read_text()

    return exported


def covered(begins, ends):
    """The length of a union of intervals."""
    total = reached = 0
    for begin, end in sorted(zip(begins, ends, strict=True)):
        total, reached = total + max(end - max(begin, reached), 0), max(reached, end)
    return total


def assert_shows_all(loaded, run):
    table = run.instructions
    places = zip(table["core"], table["pipe"], table["file"], table["line"], strict=True)
    drawn = Counter((int(each.args["block"]), each.tid.lower(), each.args["code"]) for each in loaded.slices)
    assert drawn == Counter((core, pipe, f"{file}:{line}") for core, pipe, file, line in places)
    assert len(loaded.flows) == (table["op"] == "WaitFlag").sum()


def test_every_operator_meets_the_rules_and_shows_its_run(any_run, exported):
    text = exported(any_run)
    loaded, table, summary = load(text), any_run.instructions, any_run.summary()
    assert_shows_all(loaded, any_run)
    assert loaded.top["predicted"] is True and "Predicted" in loaded.top["metadata"]["source"]
    assert trace.trace_bytes(cut.Cut.of(any_run)) == pytest.approx(len(text), rel=0.2)
    for name, moved in (("MOV_OUT_TO_UB", "bytes_in"), ("MOV_UB_TO_OUT", "bytes_out")):
        copies = [each for each in loaded.slices if each.name == name]
        assert sum(int(each.args["process_bytes"]) for each in copies) == summary[moved]
        mine = [each for each in copies if each.args["block"] == "0"]
        true = table[(table["core"] == 0) & (table[moved] > 0)]
        busy = 1000 * covered(true["start_us"], true["end_us"])
        assert sum(each.end - each.begin for each in mine) == pytest.approx(busy, abs=len(mine) + 1e-9)
        starts = sorted(float(each.args["start_us"]) for each in mine)
        assert starts == pytest.approx(sorted(true["start_us"]), abs=0.00051)
    for pipe, rows in table[table["core"] == 0].groupby("pipe", observed=True):
        ends = [each.end for each in loaded.slices if (each.args["block"], each.tid) == ("0", pipe.upper())]
        assert sorted(ends) == pytest.approx(sorted(1000 * rows["end_us"]), abs=4)
    for core, reserved in enumerate(any_run.cores["ub_reserved_bytes"]):
        pid = f"core{core // 2}.veccore{core % 2}"
        most = [max(level for _, level in loaded.counters[pid, name]) for name in ("UB reserved", "UB live")]
        assert most[0] == reserved >= most[1]
        assert most[1] > 0 or core > 0


def test_a_flow_comes_from_the_set_that_the_scheduler_waited_for(run, exported):
    table = run.instructions
    held = table[(table["op"] == "WaitFlag") & (table["cause"] == "flag")]
    lands = {source.id: wait.end for source, wait in load(exported(run)).flows}
    assert len(held) > 50
    assert [lands[row] for row in held["waited_for"]] == pytest.approx(list(1000 * held["end_us"]), abs=3)


@pytest.mark.parametrize("example", ["fused_swiglu", "row_softmax", "strided_copy", "sum_across_cores"])
def test_examples(example, exported):
    run = open_launch(EXAMPLES / example / "launch.toml").run()
    loaded = load(exported(run, cores=[0, 1]))
    assert len(loaded.slices) == run.cores["instructions"][:2].sum()


def test_cuts_keep_pairs_and_flows_whole(any_run, exported):
    chance, table = random.Random(0), any_run.instructions
    cores = chance.sample(range(any_run.trace.cores), min(2, any_run.trace.cores))
    whole = load(exported(any_run, cores=cores))
    assert {int(each.args["block"]) for each in whole.slices} == set(cores)
    edge = float(table["end_us"][len(table) // 2])
    windows = [sorted(chance.uniform(0, any_run.time_us) for _ in range(2)) for _ in range(3)]
    for start, end in [*windows, (edge, edge + 1e-5), (0, edge), (0, 1e-4)]:
        part = load(exported(any_run, cores=cores, window=(start, end)))
        low, high = np.floor(1000 * start), np.ceil(1000 * end)
        assert all(low <= each.begin < each.end <= high for each in part.slices)
        assert all(low <= ns <= high for samples in part.counters.values() for ns, _ in samples)
        inside = [each for each in whole.slices if low + 5 < each.begin and each.end < high - 5]
        key = lambda each: (each.pid, each.tid, each.name, each.id, each.end)  # noqa: E731
        kept = {key(each) for each in part.slices}
        assert all(key(each) in kept for each in inside if each.name != "WAIT_FLAG")
        pairs = {
            (one.id, other.end) for one, other in whole.flows if low + 5 < one.end < other.end < high - 5
        }
        found = {(one.id, other.end) for one, other in part.flows}
        assert pairs <= found and {each for each, _ in found} <= {one.id for one, _ in whole.flows}


def test_the_size_of_pieces_changes_nothing(run, launch, exported, monkeypatch):
    runs = [run, launch("only_flags", cores=100)]
    before = [sorted(exported(each).replace(",\n", "\n").split("\n")) for each in runs]
    monkeypatch.setattr(cut, "PIECE", 7)
    monkeypatch.setattr(trace, "_BATCH", 50)
    assert [sorted(exported(each).replace(",\n", "\n").split("\n")) for each in runs] == before


@pytest.mark.parametrize(("entry", "cores"), [("copy_tiles", 130), ("only_flags", 1100), ("nothing", 2)])
def test_blocks_in_waves_share_the_chips_cores(launch, exported, entry, cores):
    run = launch(entry, cores)
    loaded = load(exported(run))
    assert_shows_all(loaded, run)
    assert len({each.pid for each in loaded.slices}) == min(cores, 48)
    assert {each.args["block"] for each in load(exported(run, cores=cores - 1)).slices} == {str(cores - 1)}


def test_a_chip_whose_instructions_take_far_less_than_a_nanosecond(run, exported):
    fast = run.retime(run.chip.replace(mhz=100_000, flag_cycles=0))
    assert len(load(exported(fast)).slices) == len(run.trace)


def test_a_deadlock_shows_what_ran_and_where_pipes_stand(launch, exported):
    run = launch("stuck", cores=50)
    loaded = load(exported(run))
    assert loaded.top["metadata"]["stopped"] == "deadlock"
    assert {int(each.args["block"]) for each in loaded.slices} == set(range(48))
    first = [each for each in loaded.slices if each.args["block"] == "0"]
    stuck = {(each.tid, each.name, each.end) for each in first if "stuck" in each.args}
    end = round(1000 * run.time_us)
    assert stuck == {("VECTOR", "WAIT_FLAG", end), ("SCALAR", "BAR", end)}
    assert sum(each.name == "VMULS" for each in first) == 4
    assert not any(each.name == "EXIT" or "TRIGGERPIPE:MTE3" in each.args["detail"] for each in first)
    late = load(exported(run, cores=[0], window=(run.time_us - 0.1, run.time_us)))
    assert sorted(each.name for each in late.slices) == ["BAR", "WAIT_FLAG"]
    assert not load(exported(run, cores=[49])).slices


def test_a_fault_shows_what_ran(launch, exported):
    run = launch("overrunning", cores=3)
    loaded = load(exported(run))
    assert loaded.top["metadata"]["stopped"] == "out-of-bounds"
    assert len(loaded.slices) == len(run.trace) > 0


def test_names_cannot_mislead_a_reader(launch, exported, tmp_path):
    name = '核[{ "ph"}\\.py'
    (tmp_path / name).write_text(Path(__file__).with_name("kernels.py").read_text())
    run = replace(launch("copy_tiles", file=tmp_path / name), name='[{"traceEvents":')
    loaded = load(exported(run))
    assert loaded.top["metadata"]["kernel"] == run.name
    assert all(each.args["code"].startswith(run.trace.sites[0].file) for each in loaded.slices)


@pytest.mark.parametrize("expected", [None, 0])
def test_a_trace_too_large_for_insight_is_refused(run, tmp_path, monkeypatch, expected):
    monkeypatch.setattr(trace, "MOST_BYTES", 400_000)
    if expected is not None:
        monkeypatch.setattr(trace._Events, "expected_bytes", lambda _: expected)
    with pytest.raises(npuscope.InputError, match=r"1 GB at most. Cut it to \d cores or a window of"):
        run.export(tmp_path / "trace.json")
    assert not list(tmp_path.iterdir())
    run.export(tmp_path / "trace.json", cores=[0])


@pytest.mark.parametrize(
    ("phase", "damage"),
    [
        ("X", lambda event: event.update(dur=50)),
        ("X", lambda event: event.update(ts=event["ts"] + 0.0001)),
        ("X", lambda event: event.update(cname="red")),
        ("X", lambda event: event.update(args=event.pop("args"))),
        ("E", lambda event: event.update(id=-1)),
        ("s", lambda event: event.update(ts=round(event["ts"] + 0.001, 3))),
        ("t", lambda event: event.update(id="core0_7")),
        ("C", lambda event: event.update(ts=0)),
    ],
)
def test_the_rules_notice_damage(run, exported, phase, damage):
    text = exported(run, cores=0)
    events = json.loads(text)["traceEvents"]

    def written():
        lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in events)
        return f"{text[: text.index('[')]}[\n{lines}\n]}}\n"

    load(written())
    for event in events:
        if event["ph"] == phase:
            damage(event)
    with pytest.raises(AssertionError):
        load(written())
