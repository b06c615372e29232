import subprocess
import sys

import numpy as np
import pytest

import npuscope
from npuscope import InputError, KernelFault, Limits
from paths import TESTS

KERNELS = TESTS / "analysis" / "kernels.py"


@pytest.fixture(scope="module")
def scale():
    return npuscope.load(KERNELS, entry="scale")


def ramp(length=256):
    return np.arange(length, dtype=np.float32)


def line_of(text):
    return next(number for number, line in enumerate(KERNELS.read_text().split("\n"), 1) if text in line)


def test_importing_npuscope_leaves_the_engine_alone():
    check = "import npuscope, sys; sys.exit(bool({'numba', 'pandas'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    assert all(hasattr(npuscope, name) for name in npuscope.__all__)


def test_a_launch_writes_its_outputs_in_place(scale):
    x, y = ramp(), np.zeros(256, np.float32)
    run = scale.launch(x, y, 2, factor=3.0, cores=2)
    assert y.tolist() == run.outputs["y"].tolist() == (3 * ramp()).tolist()
    assert (list(run.outputs), run.verified, run.tiling, run.name) == (["y"], None, {}, "scale")
    assert run.time_us == run.summary()["time_us"] > 0


def test_a_run_does_not_change_with_the_callers_arrays(scale):
    x, y = ramp(), np.zeros(256, np.float32)
    run = scale.launch(x, y, 4)
    x[:] = y[:] = -1
    assert (run.inputs["x"].tolist(), run.outputs["y"].tolist()) == (ramp().tolist(), (2 * ramp()).tolist())

    data = ramp(), ramp()
    run = npuscope.profile("add", data)
    data[0][:] = -1
    assert run.verified is True


def test_a_wrong_output_is_not_verified():
    run = npuscope.profile("add", (ramp(), ramp()))
    run.outputs["z"][255] += 1
    assert run.verified is False


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((16, 16), ">f4"),
        lambda: np.zeros((16, 16), np.float32, order="F"),
        lambda: np.zeros((32, 48), ">f4")[::-2, ::3],
        lambda: np.zeros(1025, np.uint8)[1:].view(np.float32).reshape(16, 16),
    ],
)
def test_layout_and_byte_order_change_nothing(scale, make):
    x, y = make(), make()
    x[...] = ramp().reshape(16, 16)
    scale.launch(x, y, 4)
    assert y.ravel().tolist() == (2 * ramp()).tolist()


def test_one_array_given_twice_is_one_tensor():
    x = np.ones(256, np.float32)
    npuscope.load(KERNELS, "reread").launch(x, x[:], 4)
    assert x[::64].tolist() == [1, 2, 4, 8]


def test_interleaved_arrays_do_not_overlap(scale):
    both = ramp(512)
    scale.launch(both[::2], both[1::2], 4)
    assert both[1::2].tolist() == (2 * ramp(512)[::2]).tolist()


def test_an_output_that_partly_overlaps_is_refused_untouched(scale):
    both = ramp(300)
    with pytest.raises(InputError, match="writes y, which shares memory with x"):
        scale.launch(both[:256], both[44:], 4)
    assert both.tolist() == ramp(300).tolist()


def test_only_an_output_needs_to_be_writable(scale):
    frozen = ramp()
    frozen.flags.writeable = False
    scale.launch(frozen, ramp(), 4)
    with pytest.raises(InputError, match="writes y, but that array is read-only"):
        scale.launch(ramp(), frozen, 4)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((4, 2.0, 9), {}, r"scale\(x, y, tiles, factor\) takes 4 arguments, not 5"),
        ((), {}, "tiles"),
        ((4,), {"tiles": 4}, "given tiles twice"),
        ((4,), {"core": 4}, "no parameter core. Did you mean cores"),
        *(((4,), {"cores": cores}, "cores must be") for cores in (0, -1, 2.5, "8", True, None, 10**9)),
        ((4,), {"l2": "hot"}, "l2 must be one of cold, warm"),
        ((4,), {"chip": "a100"}, "910b1"),
        ((4,), {"limits": {"seconds": 1}}, "npuscope.Limits"),
        ((4,), {"strict": "no"}, "strict must be True or False"),
        ((4,), {"progress": 1}, "progress must be"),
        ((4,), {"limits": Limits(tensor_bytes=100)}, "tensor_bytes"),
        (("four",), {}, "tiles"),
    ],
)
def test_a_bad_launch_says_why(scale, arguments, options, message):
    with pytest.raises(InputError, match=message):
        scale.launch(ramp(), ramp(), *arguments, **options)


def test_load_says_why_it_cannot_read(tmp_path):
    (tmp_path / "binary.py").write_bytes(b"\xff\xfe\x00")
    for path, message in [
        (tmp_path / "absent.py", "No such file"),
        (tmp_path, "Is a directory"),
        (tmp_path / "binary.py", "not UTF-8"),
        (None, "takes the path"),
        ("~no-such-user/kernel.py", "No such file"),
        ("~no-such-user/kernel.cpp", "No such file"),
    ]:
        with pytest.raises(InputError, match=message):
            npuscope.load(path)


def test_an_entry_is_a_name():
    with pytest.raises(InputError, match="entry is the name"):
        npuscope.load(KERNELS, ["scale"])


@pytest.mark.parametrize(
    "value", [float("inf"), 10**400, 1e9, np.int64(10**9)], ids=["inf", "huge", "float", "numpy"]
)
def test_a_limit_is_any_large_number(scale, value):
    assert scale.launch(ramp(), ramp(), 4, limits=Limits(**dict.fromkeys(vars(Limits()), value))).finished


@pytest.mark.parametrize("value", [0, -1, 0.5, float("nan"), True, "9", None])
def test_a_limit_on_a_count_is_at_least_one(value):
    with pytest.raises(InputError, match="instructions must be a positive number"):
        Limits(instructions=value)


def test_a_kernel_saved_on_windows_loads(tmp_path):
    path = tmp_path / "kernel.py"
    path.write_text(KERNELS.read_text(), "utf-8-sig", newline="\r\n")
    run = npuscope.load(path, "scale").launch(ramp(), ramp(), 4)
    assert run.lines.query("vector_repeats > 0")["line"].tolist() == [line_of("asc.muls")]


def test_a_fault_has_its_line_and_the_trace_so_far(scale):
    y = np.zeros(256, np.float32)
    with pytest.raises(KernelFault) as caught:
        scale.launch(ramp(), y, 9)
    run = caught.value.run
    assert (caught.value.file, caught.value.line) == (str(KERNELS), line_of("asc.data_copy(tile, source"))
    assert run.findings[["kind", "severity"]].to_numpy().tolist() == [["out-of-bounds", "error"]]
    assert run.summary()["bytes_in"] == run.tiles["bytes_in"].sum() == 1024
    assert not y.any()


def test_a_deadlock_says_what_each_pipe_is_stuck_on():
    with pytest.raises(KernelFault) as caught:
        npuscope.load(KERNELS, "stuck").launch(ramp(), ramp(), 1, cores=4)
    line = line_of("# never set")
    assert caught.value.line == line
    assert f"On cores 0–3, the Vector pipe waits at line {line} for flag MTE2_V 3" in str(caught.value)
    assert f"the Scalar pipe waits at the barrier on line {line + 1}" in str(caught.value)
    assert caught.value.run.findings[["kind", "line", "count"]].to_numpy().tolist() == [["deadlock", line, 4]]


def test_strict_makes_an_error_of_a_warning(scale):
    def severities(**options):
        return set(scale.launch(ramp(255), ramp(), 4, **options).findings["severity"])

    assert (severities(), severities(strict=True)) == ({"warning"}, {"error"})


def test_retime_only_reschedules(scale):
    run = scale.launch(ramp(), ramp(), 4)
    slow = run.chip.replace(mhz=run.chip.mhz / 4)
    retimed = run.retime(slow)
    assert retimed.trace is run.trace
    assert retimed.time_us == scale.launch(ramp(), ramp(), 4, chip=slow).time_us > run.time_us
    for chip, figure in [
        ("950pr", "architecture"),
        (run.chip.replace(cores=2), "core count"),
        (run.chip.replace(ub_bytes=65536), "UB size"),
    ]:
        with pytest.raises(InputError, match=figure):
            run.retime(chip)


def test_a_warm_cache_is_quicker(scale):
    cold, warm = (scale.launch(ramp(), ramp(), 4, l2=l2).time_us for l2 in ("cold", "warm"))
    assert warm < cold
