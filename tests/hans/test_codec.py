import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from npuscope.hans.codec import compressed_size, entropy_bits, histogram, top_bytes
from npuscope.operators import OPERATORS


def with_top_bytes(symbols):
    return (np.asarray(symbols, np.uint16) << 8 | 0x5A).view(ml_dtypes.bfloat16)


def encode_one_core(ranks):
    """The payload itself, made by packing every rank as the codec's description says."""
    states, counts, payload = np.zeros((64, 64), np.int64), np.zeros(64, np.int32), bytearray()
    for tile in np.split(ranks, range(4096, len(ranks), 4096)):
        widths = np.zeros(64, np.uint16)
        for position, block in enumerate(tile.reshape(-1, 64)):
            widths[position] = width = max(1, int(block.max()).bit_length())
            states[position] = states[position] << width | block
            counts[position] += width
            if counts[position] > 16:
                payload += states[position].astype(np.uint16).tobytes()
                states[position] >>= 16
                counts[position] -= 16
        payload += widths.tobytes()
    return payload + states.astype(np.uint16).tobytes() + counts.tobytes()


@pytest.mark.parametrize(
    ("period", "size", "on_one_core", "on_48_cores"),
    [(1, 65_536, 11_008, 19_456), (256, 65_536, 62_208, 64_512), (7, 100_032, 44_928, 53_888)],
)
def test_check_values(period, size, on_one_core, on_48_cores):
    tensor = with_top_bytes(np.arange(size) % period)
    assert [compressed_size(tensor, cores).total - size for cores in (1, 48)] == [on_one_core, on_48_cores]


@pytest.mark.parametrize("seed", range(8))
def test_size_is_that_of_a_real_encoding(seed):
    generator = np.random.default_rng(seed)
    blocks = int(generator.integers(1024, 1536))
    symbols = generator.geometric(generator.uniform(0.02, 0.9), blocks * 64).clip(0, 255)
    order = sorted(range(256), key=lambda symbol: (-np.count_nonzero(symbols == symbol), symbol))
    ranks = np.argsort(order)[symbols]
    payloads = [encode_one_core(part) for part in np.split(ranks, [blocks // 2 * 64])]
    assert compressed_size(with_top_bytes(symbols), 48).total == len(symbols) + 512 + sum(map(len, payloads))


def test_a_stale_pdf_costs_size():
    tensor = with_top_bytes(np.full(65_536, 255))
    stale = compressed_size(tensor, 1, pdf=np.arange(256)[::-1])
    assert stale.blocks_by_width[8] == 1024
    assert compressed_size(tensor, 1).blocks_by_width[1] == 1024


def test_top_bytes_ignore_layout_and_byte_order():
    x = np.random.default_rng(0).standard_normal((64, 48), np.float32)
    expected = x.view(np.uint32).ravel() >> 24
    for variant in (x, np.asfortranarray(x), x.astype(">f4"), np.repeat(x, 2, axis=1)[:, ::2]):
        assert np.array_equal(top_bytes(variant), expected)


def test_entropy():
    assert entropy_bits(np.array([0, 9, 0])) == 0
    assert entropy_bits(np.array([2, 1, 1, 0])) == 1.5


def test_smollm2():
    try:
        path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    sizes, alone, pdf = {}, 0, np.zeros(256, np.int64)
    with safe_open(path, "numpy") as file:
        for name in file.keys():  # noqa: SIM118 (not a dict)
            tensor = file.get_tensor(name)
            if not OPERATORS["hans_pdf"].shape_problem(tensor.shape):
                own = histogram(top_bytes(tensor))
                sizes[name] = compressed_size(tensor, 48, own)
                alone += compressed_size(tensor, 1, own).total
                pdf += own
    assert len(sizes) == 211
    assert sum(size.original for size in sizes.values()) == 268_959_744
    assert sum(size.total for size in sizes.values()) == 207_589_120
    assert alone == 202_500_992
    assert sizes["model.embed_tokens.weight"].total == 42_729_856
    widths = sum(size.blocks_by_width for size in sizes.values())
    assert np.round(100 * widths[3:6] / widths.sum(), 1).tolist() == [27.5, 71.4, 1.0]
    assert entropy_bits(pdf) == pytest.approx(2.70, abs=0.05)
