"""Why an output is wrong: groups of mismatches, chains, and the search over lengths."""

import json

import numpy as np
import pytest

import npuscope
from npuscope import cli
from npuscope.explain.chain import MOST_LINKS, branches, parse_element
from npuscope.judging.mismatches import summaries

KERNEL = """
import asc

@asc.jit
def double(x: asc.GlobalAddress, y: asc.GlobalAddress, length: int, share: int, fault: int):
    x_gm, y_gm, first = asc.GlobalTensor(), asc.GlobalTensor(), asc.get_block_idx() * share
    x_gm.set_global_buffer(x + first)
    y_gm.set_global_buffer(y + first)
    tiles = asc.TBuf(asc.TPosition.VECCALC)
    asc.TPipe().init_buffer(tiles, 400 * 4)
    tile = tiles.get(asc.float32)
    for start in range(0, min(share, length - first), 400):
        count = min(400, min(share, length - first) - start)
        burst = asc.DataCopyExtParams(1, 4 * count)
        asc.data_copy_pad(tile, x_gm[start:], burst, asc.DataCopyPadExtParams(x.dtype))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.muls(tile, tile, 2.0, count // 8 * 8 if fault == 1 and start > 0 else count)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if fault != 2 or start + count < share:
            asc.data_copy_pad(y_gm[start:], tile, burst)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""
LAUNCH = """
version = 1
source = "kernel.py"
cores = "ceil_div(length, share)"

[parameters]
length = { default = 2803, low = 1 }
fault = { default = 0 }
share = "1000"

[tensors.x]
shape = ["length"]
dtype = "float32"
random = "uniform"

[tensors.y]
shape = ["length"]
dtype = "float32"
output = true

[reference]
code = "def reference(x): return 2 * x"
"""


@pytest.fixture
def launch(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "launch.toml").write_text(LAUNCH)
    return str(tmp_path / "launch.toml")


def test_a_right_output_has_no_mismatches(launch):
    run = npuscope.open_launch(launch).run()
    assert run.verified and run.mismatches.empty and "core" in run.mismatches


def test_mismatches_in_a_tail(launch):
    run = npuscope.open_launch(launch).changed({"fault": 1}).run()
    columns = ["core", "tile", "tail", "stored", "wrong", "first", "last"]
    assert run.mismatches[columns].to_numpy().tolist() == [[2, 2, True, True, 3, 2800, 2802]]
    assert run.mismatches.largest_error[0] == np.abs(run.inputs["x"][2800:]).max()
    assert summaries(run, run.mismatches) == [
        "3 of the 2,803 elements of y are wrong, all in a tail on core 2."
    ]
    assert run.explain("y", 2799).call.tolist() == ["DataCopyPad", "Muls", "DataCopyPad", ""]
    assert run.explain("y", 2800).call.tolist() == ["DataCopyPad", "DataCopyPad", ""]


def test_mismatches_that_nothing_stored_go_to_the_store_before(launch):
    run = npuscope.open_launch(launch).changed({"fault": 2}).run()
    columns = ["core", "tile", "stored", "wrong", "first"]
    assert run.mismatches[columns].to_numpy().tolist() == [[0, 1, False, 200, 800], [1, 1, False, 200, 1800]]
    assert run.explain("y", 800).note.tolist() == ["never stored"]


@pytest.mark.parametrize(
    ("work", "index", "origins"),
    [
        ("asc.add(out, t, t[8:], 64)", 5, [5, 13]),
        ("asc.abs(out, t, 16, 2, asc.UnaryRepeatParams(1, 2, 2, 5))", 25, [57]),
        ("asc.data_copy(out, t, asc.DataCopyParams(2, 1, 2, 0))", 9, [25]),
        ("asc.block_reduce_sum(out, t, 2, 64, 1, 1, 8)", 9, [72, 79]),
        ("asc.reduce_sum(out, t[8:], scratch(f32, 8), 100)", 0, [8, 107]),
        ("asc.brcb(out, t[8:], 1, asc.BrcbRepeatParams())", 19, [10]),
        ("asc.gather_mask(out, t, 2, False, 0, asc.GatherMaskParams(1, 1, 8, 0))", 3, [7]),
        ("o = scratch(u32, 8); asc.duplicate(o, 40, 8); asc.gather(out, t, o, 0, 8)", 3, [10]),
        (
            "asc.compare_scalar(m, t, 9.0, LT, 64); asc.select(out, m, t[8:], t[16:], BY_TENSOR, 64)",
            8,
            [16, 8],
        ),
        (
            "asc.compare_scalar(m, t, 9.0, LT, 64); asc.select(out, m, t[8:], t[16:], BY_TENSOR, 64)",
            9,
            [25, 9],
        ),
        ("asc.compare_scalar(m, t[56:], 60.0, LT, 64); asc.gather_mask(out, t, w, True, 64, FIRST)", 2, [2]),
    ],
)
def test_a_chain_ends_in_the_inputs_that_were_used(body, work, index, origins):
    """x is a ramp, so a value names its element."""
    run = body(f"""
        LT, BY_TENSOR, FIRST = asc.CMPMODE.LT, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, asc.GatherMaskParams()
        t, out, m = loaded(x, f32, 128), filled(f32, 64, 0.0), scratch(u8, 32)
        w = m.reinterpret_cast(u32)
        {work}
        emit(y, out, 64)
    """)
    chain = run.explain("y", index)
    given = chain[chain.note == "as given to the kernel"]
    assert given.element.tolist() == [f"x[{each}]" for each in origins]
    assert given.value.astype(float).tolist() == origins
    assert float(chain.value[1]) == run.outputs["y"][index]


def test_a_chain_through_a_transpose(body):
    run = body(
        "t, out = loaded(x, f16, 256), scratch(f16, 256)\nasc.transpose(out, t)\nemit(y, out, 64)",
        dtype=np.float16,
    )
    assert run.explain("y", 35).element.iloc[-1] == "x[50]"


def test_a_chain_through_registers():
    x = np.arange(500, dtype=np.int16) // 2
    run = npuscope.profile("adjacent_difference", x, cores=2)
    for index, value in [(200, "1"), (201, "0")]:
        chain = run.explain("y", index)
        assert chain.value[0] == value == chain.value[chain.call == "Compare"].iloc[0]
        assert chain.element[chain.note.str.contains("as given")].tolist() == [
            f"x[{index - 1}]",
            f"x[{index}]",
        ]


def test_a_chain_crosses_cores_through_gm(body):
    text = """
        t = loaded(x[8 * core :], f32, 8)
        asc.set_atomic_add(f32)
        emit(y, t, 8)
        asc.set_atomic_none()
    """
    chain = body(text, cores=3).explain("y", 1)
    assert chain.value[chain.note == "atomic Add"].tolist() == ["27.0", "10.0", "1.0"]
    assert chain.element[chain.note.str.contains("as given")].tolist() == ["x[17]", "x[9]", "x[1]", "y[1]"]


def test_a_chain_names_junk_and_is_bounded(body):
    run = body("t = scratch(f32, 8)\nasc.abs(t, t, 8)\nemit(y, t, 8)")
    assert run.explain("y", 0).note.iloc[-1] == "never written: junk"
    run = body("t = loaded(x, f32, 8)\nfor _ in range(500):\n    asc.abs(t, t, 8)\nemit(y, t, 8)")
    chain = run.explain("y", 0)
    assert (len(chain), chain.note.iloc[-1]) == (MOST_LINKS, "not followed further")


def test_branches():
    assert branches([0, 1, 2, 3, 2, 3, 3]) == ["", "", "├ ", "│ ", "└ ", "  ├ ", "  └ "]


@pytest.mark.parametrize("text", ["y[3, 2]", " y [ 3,2 ] ", "y(3,2)", "3, 2", "26", "y[26]", "y 26"])
def test_an_element_as_people_type_it(body, text):
    assert parse_element(body("emit(y, loaded(x, f32, 64), 64)", size=(8, 8)), text) == ("y", 26)


@pytest.mark.parametrize(
    "text", ["", "y", "z[0]", "y[64]", "y[8, 0]", "y[-1]", "y[1.5]", "y[1,1,1]", "9" * 40]
)
def test_an_element_that_is_not_there(body, text):
    with pytest.raises(npuscope.InputError):
        parse_element(body("emit(y, loaded(x, f32, 64), 64)", size=(8, 8)), text)


def test_check_exits_by_what_it_finds(launch, capsys):
    assert cli.main(["check", launch]) == 0
    assert "No findings; the output is right" in capsys.readouterr().out
    assert cli.main(["check", launch, "--set", "fault=1"]) == 1
    assert "What produced y[2800]" in capsys.readouterr().out
    assert cli.main(["check", launch, "--set", "fault=2", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["findings"][0]["kind"], len(report["mismatches"])) == (
        False,
        "uninitialised",
        2,
    )
    assert cli.main(["check", "hans_pdf", "--shape", "65536"]) == 0
    assert cli.main(["check", "hans_pdf", "--shape", "65536", "--strict"]) == 1
    assert cli.main(["check", launch, "--explain", "y[9999]"]) == 2
    assert cli.main(["check", launch, "--vary", "lenght"]) == 2
    assert "Did you mean length" in capsys.readouterr().err


def test_check_reports_a_kernel_that_stops(launch, tmp_path, capsys):
    (tmp_path / "kernel.py").write_text(KERNEL.replace("400 * 4", "1 << 20"))
    assert cli.main(["check", launch]) == 1
    assert "error: ub-overflow" in capsys.readouterr().out


@pytest.mark.parametrize(("fault", "smallest"), [(0, None), (1, 401), (2, 1199)])
def test_shapes_finds_the_smallest_length_that_fails(launch, capsys, fault, smallest):
    status = cli.main(["check", launch, "--shapes", "--set", f"fault={fault}", "--json"])
    (search,) = json.loads(capsys.readouterr().out)["searches"]
    assert (status, search["smallest_failing"]) == (int(bool(fault)), smallest)
    assert {1, 7, 8, 9, 63, 64, 65, 399, 400, 401} <= set(search["tried"])


@pytest.mark.parametrize("operator", ["hans_pdf", "adjacent_difference", "reduce_var_empty"])
def test_shapes_keeps_to_what_an_operator_takes(operator, capsys):
    assert cli.main(["check", operator, "--shapes", "--set", "cores=2"]) == 0
    assert capsys.readouterr().out.endswith("and none fails.\n")
