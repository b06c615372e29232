"""Files of format version 1 must open whole in every release. Never write those in version_1/ again."""

from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.machine import architecture, call, isa, trace
from npuscope.machine.replay import Replay
from npuscope.output.saved.calls import STORED_CALL
from npuscope.timing import timeline
from output.saved.gallery import Unpacked, as_bytes, assert_same, made, opened, use

FOLDER = Path(__file__).with_name("version_1")
MIGRATE = (
    "Saved runs hold this as it was. Keep it so, or raise saved.runs.VERSION, convert version 1 as it is "
    "read, and keep files of the new version beside those of this one."
)
NUMBERS = {
    architecture.Pipe: "SCALAR VECTOR MTE2 MTE3 ALL",
    isa.RoundMode: "CAST_NONE CAST_RINT CAST_FLOOR CAST_CEIL CAST_ROUND CAST_TRUNC CAST_ODD",
    isa.CompareMode: "LT GT EQ LE GE NE",
    isa.SelectMode: "VSEL_CMPMASK_SPR VSEL_TENSOR_SCALAR_MODE VSEL_TENSOR_TENSOR_MODE",
    isa.ReduceOrder: "ORDER_VALUE_INDEX ORDER_INDEX_VALUE ORDER_ONLY_VALUE ORDER_ONLY_INDEX",
    isa.Operands: "TENSORS TENSOR_SCALAR SCALAR_TENSOR",
    isa.Atomic: "NONE ADD MAX MIN",
    isa.Position: "VECIN VECOUT VECCALC VECIN_VECOUT",
    isa.MaskPattern: "ALL VL1 VL2 VL3 VL4 VL8 VL16 VL32 VL64 VL128 M3 M4 H Q - ALLF",
    call.Span: "COUNT LANES BITS BURSTS WIDE_BURSTS PREDICATE",
    timeline.Cause: "LAUNCH ISSUE PIPE QUEUE_FULL FLAG BARRIER AUTO_SYNC SYNC_ALL ATOMIC POLL",
    timeline.Bound: "NONE HBM L2_READ L2_WRITE READ_MISS READ_HIT WRITE_MISS WRITE_HIT INTERVAL BURSTS",
}
OPTION_BITS = (
    "PAD COMPACT BYPASS_L2 KEEP_MASK KEEP_SUBNORMALS ROUND WITH_INDEX REDUCE_MODE MERGE ALLOCATE LIBRARY"
)
# Name, chip, time, instructions, bytes in, bytes out, repeats, verified.
KEPT = {
    "add": ("add", "910b1", 1.694278, 60, 4096, 2048, 8, True),
    "registers": ("adjacent_difference", "950pr", 2.145482, 25, 602, 1200, 25, True),
    "mixture": ("mixture", "910b1", 1.554594, 17, 1000, 512, 31, None),
    "polling": ("polling", "910b1", 1.238875, 6, 0, 0, 0, None),
    "fault": ("overrunning", "910b1", 1.130841, 6, 768, 0, 0, None),
    "softmax": ("row_softmax", "910b1", 2.700545, 97, 1024, 1024, 40, True),
}


def kept(name):
    return npuscope.open_run(FOLDER / f"{name}.npuscope")


@pytest.mark.parametrize("name", KEPT)
def test_a_kept_file_opens_and_replays_to_its_outputs(name):
    run = kept(name)
    counts = [run.summary()[key] for key in ("instructions", "bytes_in", "bytes_out", "vector_repeats")]
    assert (run.name, run.chip.name, round(run.time_us, 6), *counts, run.verified) == KEPT[name]
    use(run)
    (replay := Replay(run.trace)).run_to(len(run.trace))
    for number, tensor in enumerate(run.trace.tensors):
        if tensor.written:
            assert replay.gm(number).tobytes() == run.outputs[tensor.name].tobytes()
    assert opened(as_bytes(run)).summary() == run.summary()


def test_what_else_the_kept_files_hold():
    add, softmax, fault = kept("add"), kept("softmax"), kept("fault")
    assert_same(add.outputs["z"], add.inputs["x"] + add.inputs["y"])
    assert add.knobs == {"cores": 2, "tile": 256, "buffers": 1} and add.recipe.run().verified
    assert softmax.advice[["rule", "knob", "value"]].to_numpy().tolist() == [["idle-cores", "cores", 8]]
    assert "def row_softmax" in softmax.trace.sources["kernel.py"] and softmax.tolerance.rtol > 0
    assert (fault.fault.kind, fault.fault.line, fault.finished) == ("out-of-bounds", 54, False)
    assert kept("registers").inputs["x"].dtype.name == "bfloat16"
    assert "uninitialised" in set(kept("mixture").findings["kind"])


def test_what_is_stored_by_number_keeps_its_number():
    for kind, names in NUMBERS.items():
        assert all(kind[name] == n for n, name in enumerate(names.split()) if name != "-"), MIGRATE
    assert all(call.Option[name] == 1 << bit for bit, name in enumerate(OPTION_BITS.split())), MIGRATE
    assert (call.gm_address(2, 5), architecture.event(2, 1), isa.EVENT_IDS) == ((3 << 40) + 5, 9, 8), MIGRATE


def test_the_tables_keep_their_columns():
    stored = Unpacked((FOLDER / "add.npuscope").read_bytes()).manifest["trace"]
    for table, dtype in {"calls": STORED_CALL, "steps": trace.STEP, "buffers": trace.BUFFER}.items():
        columns = {name: entry["dtype"] for name, entry in stored[table].items()}
        assert columns == {name: dtype[name].name for name in dtype.names}, MIGRATE


def test_operations_and_dtypes_may_be_renumbered():
    """As if the release that wrote the file had numbered them backwards."""
    run = made("add")
    file = Unpacked(as_bytes(run))
    stored = file.manifest["trace"]
    for legend, columns in {"ops": ["op"], "dtypes": ["dtype", "src_dtype", "atomic_dtype"]}.items():
        stored[legend] = {name: 500 - number for name, number in stored[legend].items()} | {"SINCE_GONE": 0}
        for column in columns:
            file.array(f"trace.calls.{column}")[:] = 500 - file.array(f"trace.calls.{column}")
    by_queue = np.isin(run.trace.forms["op"], (isa.Op.SET_FLAG, isa.Op.WAIT_FLAG))[run.trace.form]
    file.array("trace.value")[by_queue] = 500 - run.trace.value[by_queue]
    assert_same(run.trace, opened(bytes(file)).trace)


def test_a_chip_figure_that_the_file_lacks_comes_from_the_built_in_chip():
    file = Unpacked(as_bytes(made("registers")))
    del file.manifest["chip"]["figures"]["flag_cycles"], file.manifest["chip"]["evidence"]["flag_cycles"]
    file.manifest["chip"]["figures"]["since_gone"] = 1
    chip, built_in = opened(bytes(file)).chip, npuscope.chip("950pr")
    assert chip == built_in and dict(chip.evidence) == dict(built_in.evidence)
