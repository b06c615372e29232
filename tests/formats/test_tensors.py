import json
import pickle
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from npuscope import InputError, Limits
from npuscope.dtypes import TENSOR_DTYPES, DType
from npuscope.formats.tensors import list_tensors, read_tensor

VALUES = np.arange(24).reshape(2, 3, 4)


def safetensors_bytes(header, data=b""):
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


@pytest.mark.parametrize("dtype", [each for each in TENSOR_DTYPES if not each.is_small_float], ids=str)
def test_every_dtype_comes_back_from_both_formats(tmp_path, dtype):
    array = VALUES.astype(dtype.numpy)
    save_file({"w": array}, tmp_path / "w.safetensors")
    np.save(tmp_path / "w.npy", array)
    for name in ("w.safetensors", "w.npy"):
        read = read_tensor(tmp_path / name)
        assert (read.dtype, read.shape, read.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert list_tensors(tmp_path / "w.npy")["w"].untyped == (dtype is DType.BFLOAT16)


@pytest.mark.parametrize(
    "array", [VALUES.astype(">f4"), np.asfortranarray(VALUES, "f4"), np.float32(3), np.zeros((0, 3), "f4")]
)
def test_byte_order_layout_and_rank_change_no_value(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    read = read_tensor(tmp_path / "x.npy")
    assert type(read) is np.ndarray and read.dtype == np.float32 and read.flags.c_contiguous
    np.testing.assert_array_equal(read, np.asarray(array, "f4"), strict=True)


def test_contents_decide_the_format_and_not_the_name(tmp_path):
    # A header of 128 bytes starts like a pickle, and one of 19,280 like a zip archive.
    for length in (0x80, 0x4B50):
        header = json.dumps({"w": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]}}).ljust(length)
        (tmp_path / "权重.BIN").write_bytes(length.to_bytes(8, "little") + header.encode() + b"\7")
        assert read_tensor(tmp_path / "权重.BIN").tolist() == [7]


def test_picking_a_tensor(tmp_path):
    file = tmp_path / "m.safetensors"
    save_file({f"layer.{n}.weight": np.full(2, n) for n in (10, 2, 1)}, file)
    assert list(list_tensors(file)) == ["layer.1.weight", "layer.2.weight", "layer.10.weight"]
    assert read_tensor(file, "layer.10.weight").tolist() == [10, 10]
    with pytest.raises(InputError, match=r"3 tensors\. Name one"):
        read_tensor(file)
    with pytest.raises(InputError, match=r"Did you mean layer\.10\.weight"):
        read_tensor(file, "layer.10.weigth")


def test_a_folder_of_shards(tmp_path):
    save_file({"a": VALUES}, tmp_path / "1.safetensors")
    save_file({"b": VALUES + 1}, tmp_path / "2.safetensors")
    assert list(list_tensors(tmp_path)) == ["a", "b"]
    save_file({"b": VALUES}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="Two files"):
        list_tensors(tmp_path)
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}))
    for path in (tmp_path, index):
        np.testing.assert_array_equal(read_tensor(path, "b"), VALUES + 1)


@pytest.mark.parametrize("shard", ["../elsewhere.safetensors", "", "..", "model.safetensors.index.json", 3])
def test_an_index_names_only_shards_beside_it(tmp_path, shard):
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": shard}}))
    with pytest.raises(InputError, match="damaged"):
        list_tensors(tmp_path)


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_fp8_in_npy_is_refused_by_name(tmp_path, dtype):
    np.save(tmp_path / "x.npy", VALUES.astype(dtype))
    with pytest.raises(InputError, match="FP8"):
        read_tensor(tmp_path / "x.npy")


def test_fp8_in_safetensors_leaves_its_neighbours_usable(tmp_path):
    header = {
        "w": {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [0, 2]},
        "scale": {"dtype": "U8", "shape": [1], "data_offsets": [2, 3]},
    }
    (tmp_path / "m").write_bytes(safetensors_bytes(header, b"\1\2\3"))
    assert read_tensor(tmp_path / "m", "scale").tolist() == [3]
    with pytest.raises(InputError, match="w is F8_E4M3, a kind of FP8"):
        read_tensor(tmp_path / "m", "w")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: pickle.dump(VALUES, file), "is a pickle"),
        (lambda file: np.save(file, np.array([{}], object)), "pickled Python objects"),
        (lambda file: np.savez(file, VALUES), "zip archive"),
        (lambda file: np.save(file, VALUES.astype(complex)), "complex128 is not supported"),
        (lambda file: np.save(file, np.zeros(2, "i1,i1")), "not supported"),
        (lambda file: file.write(b"version https://git-lfs.github.com/spec/v1"), "git lfs pull"),
        (lambda file: file.write(b"1,2,3\n4,5,6\n"), "neither a .safetensors nor"),
        (lambda file: file.write(safetensors_bytes({})), "holds no tensors"),
        (lambda file: None, "is empty"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, write, message):
    with (tmp_path / "x.npy").open("wb") as file:
        write(file)
    with pytest.raises(InputError, match=message):
        read_tensor(tmp_path / "x.npy")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no file at"):
        read_tensor(tmp_path / "absent.npy")


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", ["x.npy", "x.safetensors"])
def test_damage_gives_only_input_errors(tmp_path, name):
    file = tmp_path / name
    np.save(file, VALUES) if name == "x.npy" else save_file({"x": VALUES}, file)
    whole = file.read_bytes()
    for length in range(1, len(whole), 5):
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            read_tensor(file)
    generator, refused = np.random.default_rng(0), 0
    for _ in range(600):
        changed = bytearray(whole)
        changed[generator.integers(80)] = generator.integers(128)
        file.write_bytes(changed)
        try:
            read_tensor(file)
        except InputError:
            refused += 1
    assert refused > 400


def test_an_oversized_tensor_is_refused_before_it_is_read(tmp_path):
    size = 1 << 30
    np.lib.format.open_memmap(tmp_path / "big.npy", "w+", np.uint8, (size,))
    with (tmp_path / "big.safetensors").open("wb") as file:
        file.write(safetensors_bytes({"big": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]}}))
        file.truncate(file.tell() + size)
    tracemalloc.start()
    for name in ("big.npy", "big.safetensors"):
        with pytest.raises(InputError, match="big is oversized"):
            read_tensor(tmp_path / name, limits=Limits(tensor_bytes=size - 1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1 << 22
