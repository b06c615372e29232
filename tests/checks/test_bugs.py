"""Each real bug fails the way that its fix describes, and its fixed twin is clean and right."""

from pathlib import Path

import numpy as np
import pytest

import npuscope


@pytest.fixture
def twins():
    """The faulty run, after checking that the fixed one has no findings and writes `expected` to y."""

    def launch(entry, expected, *, cores=1, chip="910b1", **arguments):
        kernel = npuscope.load(Path(__file__).with_name("bugs.py"), entry)

        def run(fixed):
            return kernel.launch(
                y=np.full_like(expected, 77), **arguments, fixed=fixed, cores=cores, chip=chip
            )

        sound = run(True)
        assert sound.findings.empty, sound.findings.message.tolist()
        np.testing.assert_array_equal(sound.outputs["y"], expected)
        try:
            return run(False)
        except npuscope.KernelFault as fault:
            return fault.run

    return launch


def says(run, *phrases):
    text = " ".join(run.findings.message)
    return all(phrase in text for phrase in phrases) or pytest.fail(text)


@pytest.mark.parametrize(
    ("width", "rounding"), [(4, "16 B rounds down to 0 B"), (12, "48 B rounds down to 32 B")]
)
def test_data_copy_drops_an_unaligned_tail(twins, marks, width, rounding):
    run = twins("dropped_tail", np.ones(width, np.float32), width=width)
    assert marks(run) == [("truncated", "error", "fault", ""), ("uninitialised", "warning", "fault", "")]
    assert says(
        run,
        rounding,
        f"4 elements of y are never written, starting with y[{width - 4}:{width}]",
        "DataCopyPad",
    )


def test_a_tail_copy_tramples_what_follows(twins, marks):
    run = twins("trampling_tail", np.ones(40, np.float32))
    assert marks(run) == [("out-of-bounds", "error", "fault", "")]
    assert says(run, "writes 96 B past the end of y")


def test_a_rounded_copy_tramples_the_next_cores_share(twins, marks):
    run = twins("trampled_neighbour", np.repeat([1, 2], 11).astype(np.float16), cores=2)
    assert marks(run) == [("race", "error", "fault", "fault")]
    assert says(run, "Cores 0 and 1 both write y[11:16], unordered")


def test_a_16_bit_length_wraps(twins, marks):
    x = np.arange(16385, dtype=np.float32)
    run = twins("wrapped_length", x, x=x, chip="950pr")
    assert [each[:2] for each in marks(run)] == [("truncated", "error"), ("uninitialised", "error")]
    assert says(run, "blockLen 65540 does not fit 16 bits and became 4", "DataCopyExtParams", "16,384 unin")


def test_repeats_above_255_wrap(twins, marks):
    run = twins("wrapped_repeats", np.zeros(19200, np.float32))
    assert marks(run) == [("truncated", "error", "fault", ""), ("uninitialised", "error", "other", "fault")]
    assert says(
        run, "became 44", "16,384 uninitialised elements reach GM, from y[2816]", "use the count form"
    )


def test_a_repeat_stride_above_255_wraps(twins, marks):
    x, expected = np.arange(1, 257, dtype=np.float16), np.zeros((2, 4096), np.float16)
    expected[:, :128] = x.reshape(2, 128)
    run = twins("wrapped_stride", expected, x=x)
    assert marks(run) == [("truncated", "error", "fault", "")]
    assert says(run, "dstRepStride 256 does not fit 8 bits and became 0")
    np.testing.assert_array_equal(run.outputs["y"][0, :128], x[128:])


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_copying_out_of_a_vecin_queue(twins, marks, chip):
    x = np.arange(320, dtype=np.float32)
    run = twins("out_of_vecin", x, x=x, chip=chip)
    assert marks(run) == [("race", "error", "other", "fault"), ("race", "error", "fault", "other")]
    assert run.findings["count"].tolist() == [5, 3]
    assert says(
        run,
        "RAW from MTE2 to MTE3",
        "WAR from MTE3 to MTE2",
        "VECIN queue orders only MTE2 and V",
        "TQueBind",
    )


@pytest.mark.parametrize("count", [1, 4096])
def test_a_fill_is_stored_with_no_flag(twins, marks, count):
    run = twins("fill_then_store", np.ones(count, np.float32), count=count)
    assert marks(run) == [("race", "error", "fault", "other")]
    assert says(run, "RAW from V to MTE3", "V_MTE3")


@pytest.mark.parametrize(
    ("entry", "chip", "races"),
    [
        ("no_vector_barrier", "910b1", 1),
        ("automatic_vector_barrier", "910b1", 0),
        ("no_vector_barrier", "950pr", 0),
    ],
)
def test_vector_barriers_matter_on_the_a2_without_auto_sync(twins, marks, entry, chip, races):
    x = np.arange(256, dtype=np.float16)
    run = twins(entry, np.packbits(x < 100, bitorder="little"), x=x, chip=chip)
    assert marks(run) == [("race", "error", "fault", "other")] * races
    assert not races or says(run, "RAW within V", "PipeBarrier<PIPE_V>")


def test_a_flag_that_nobody_waits_for(twins, marks):
    run = twins("flag_left_set", np.ones(32, np.float32), chip="950pr")
    assert marks(run) == [("leftover", "warning", "fault", "")]
    assert says(run, "V_MTE3 id 1 is still set at kernel end")


@pytest.mark.parametrize(("chip", "available"), [("950pr", 253952), ("910b1", 196608)])
def test_ub_is_over_allocated(twins, marks, chip, available):
    run = twins("oversized_buffers", np.ones(8, np.float32), length=20000, chip=chip)
    assert marks(run) == [("ub-overflow", "error", "fault", "")]
    assert says(
        run, "291072 B", "tiles 2 × 65536 B, diagonal 2 × 80000 B", f"{run.chip.target.ub_usable_bytes} B"
    )
    assert available in (run.chip.target.ub_usable_bytes, run.chip.ub_bytes)


def test_select_mode_0_reuses_its_bits(twins, marks):
    bits = np.repeat([255, 0], 16).astype(np.uint8)
    run = twins("reused_mask_bits", np.repeat([1, 2], 128).astype(np.float16), bits=bits, chip="950pr")
    assert marks(run) == [("misuse", "warning", "fault", "")]
    assert says(run, "reuses mask bits 0-127")
    assert (run.outputs["y"] == 1).all()
