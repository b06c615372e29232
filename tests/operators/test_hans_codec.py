"""The HANS encoder and decoder."""

import ast

import numpy as np
import pytest

from npuscope import profile
from npuscope.formats.distributions import generate
from npuscope.hans.codec import compressed_size
from npuscope.hans.steps import STEPS, time_by_step
from npuscope.hans.stream import stream_size, var_bytes
from npuscope.operators import OPERATORS

RAGGED = 2 * 32_768 + 67 * 64


def any_bits(dtype):
    dtype = np.dtype(dtype)
    return np.frombuffer(np.random.default_rng(0).bytes(RAGGED * dtype.itemsize), dtype)


@pytest.mark.parametrize(
    ("x", "knobs", "spills"),
    [
        (generate((RAGGED,), "bfloat16"), {}, False),
        (generate((RAGGED,), "float16"), {"reshuff": True}, False),
        (generate((RAGGED,), "float32"), {"fixed_size": 0.4}, True),
        (generate((RAGGED,), "bfloat16"), {"fixed_size": 0.05}, True),
        (any_bits("float32"), {"cores": 1}, False),
        (any_bits("float16"), {"fixed_size": 0.8}, True),
    ],
)
def test_the_decoder_restores_what_the_encoder_wrote(x, knobs, spills):
    encode, decode = (profile(name, x, **knobs) for name in ("hans_encode", "hans_decode"))
    for name, written in encode.outputs.items():
        assert np.array_equal(written, decode.inputs[name]), name
    assert decode.outputs["y"].tobytes() == x.tobytes()
    assert decode.findings.message.tolist() == []
    assert encode.findings.message.str.contains("of var are never written").all()
    assert encode.findings.waived.notna().all() and (knobs or encode.findings.empty)

    size = stream_size(encode.outputs["mantissa"], encode.outputs["fixed"])
    predicted = compressed_size(x, encode.trace.cores)
    assert size.spilled == predicted.spilled(np.array([encode.outputs["fixed"].size]))[0]
    assert bool(size.spilled) == spills
    if not spills:
        assert (size.ranks, size.widths, size.total) == (predicted.ranks, predicted.widths, predicted.total)


@pytest.mark.parametrize("blocks", [512, 513, 576, 639, 640])
def test_var_is_empty_just_when_the_worst_data_fits(blocks):
    worst = compressed_size(
        (np.arange(blocks * 64) % 256 << 8).astype(np.uint16).view(np.float16), 1, np.arange(256) % 2
    )
    assert worst.blocks_by_width[8] == blocks
    least = worst.total - worst.mantissa + 128
    assert worst.spilled(np.array([least, least - 1])).astype(bool).tolist() == [False, True]
    assert [var_bytes(blocks * 64, 1, room) for room in (least, least - 1)] == [0, blocks * 64]


def test_a_constant_tensor_s_stream_worked_by_hand():
    # Every rank is 0, in one bit: eight tiles flush nothing, and leave eight bits in each block.
    fixed = profile("hans_encode", np.ones(32_768, np.float16)).outputs["fixed"]
    assert fixed[:36].view(np.int32).tolist() == [12_138, 1, 512, 512, 0, 0, 0, 0, 8 * 128 + 8448]
    assert fixed[512:1536].view(np.uint16).tolist() == [1] * 512
    assert fixed[1536:9984].view(np.int32).tolist() == [0] * 2048 + [8] * 64


def test_steps_are_the_kernels_functions_and_add_up():
    functions = set()
    for name in ("hans_encode", "hans_decode"):
        functions |= {
            getattr(node, "name", "")
            for node in ast.parse(OPERATORS[name].kernel_file.read_text("utf-8")).body
        }
        run = profile(name, shape=32_768)
        times = time_by_step(run)
        assert sum(times.values()) == pytest.approx(run.time_us) and min(times.values()) > 0
    assert set(" ".join(STEPS.values()).split()) <= functions
