"""Reading users' tables of measurements, and running what their rows name."""

import numpy as np
import pytest

from npuscope.dtypes import DType
from npuscope.measured.calibration.measurements import read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.support.errors import InputError
from npuscope.timing.profile_file import chip

HEADER = "kernel,chip,dtype,shape,cores,settings,task_us\n"
ROW = "add,910b3,fp16,64x4096,8,tile=4096 buffers=2,1234.5\n"

KERNEL = """
import asc

@asc.jit
def fill(y: asc.GlobalAddress, counts: asc.GlobalAddress, times: int, twice: asc.ConstExpr[bool]):
    out, lengths = asc.GlobalTensor(), asc.GlobalTensor()
    out.set_global_buffer(y)
    lengths.set_global_buffer(counts)
    local = asc.LocalTensor(y.dtype, asc.TPosition.VECOUT, 0, 1024)
    for _ in range(times * (2 if twice else 1)):
        asc.data_copy(out, local, lengths.get_value(1))
"""


@pytest.fixture
def read(tmp_path):
    def read(text, default=None):
        (tmp_path / "times.csv").write_text(text, "utf-8", newline="")
        return read_measurements(tmp_path / "times.csv", default)

    return read


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROW,
        ("\ufeff" + HEADER + ROW).replace("\n", "\r\n"),
        "Kernel times, May\n\n" + HEADER.upper() + ",,,,,,\n" + ROW + "\n# the end\n",
        (HEADER + ROW).replace(",", ";").replace(".", ","),
        (HEADER + ROW).replace(",", ";").replace("1234.5", "1.234,5"),
        (HEADER + ROW).replace(",", "\t"),
        (HEADER + ROW).replace(",", ", "),
        HEADER + ROW.replace("1234.5", '"1,234.5"'),
        HEADER + ROW.replace("1234.5", "1.2345E+03").replace(",8,", ",8.0,"),
        HEADER + ROW.replace("tile=4096 buffers=2", '"tile = 4096, buffers = 2"'),
        'Operator,Chip,Dtype,Shape,Block Dim,Knobs,"Task Duration(us)",Comment\n' + ROW,
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    (row,) = read(text)
    assert (row.kernel, row.chip.name, row.dtype, row.shape) == ("add", "910b3", DType.FLOAT16, (64, 4096))
    assert (row.cores, row.l2, row.times) == (8, "cold", {"task_us": 1234.5})
    assert row.settings == {"tile": "4096", "buffers": "2"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        (HEADER, "from 1 to 2,000 rows"),
        (HEADER + ROW * 2001, "from 1 to 2,000 rows"),
        (HEADER.replace("settings", "setings") + ROW, "setings. Did you mean settings"),
        (HEADER.replace("dtype", "shape") + ROW, "two shape columns"),
        (HEADER.replace("task_us", "task_ms") + ROW, "task_ms|microseconds"),
        (HEADER + ROW.replace("1234.5", '"1,234"'), "line 2: task_us is 1,234, where the comma"),
        (HEADER + ROW.replace("1234.5", "1234,5"), "line 2 has more cells"),
        (HEADER + ROW + ROW.replace("1234.5", '"12,5"'), "decimal point and others a decimal comma"),
        (HEADER + ROW.replace("1234.5", "-3"), "task_us must be a positive number"),
        (HEADER + ROW.replace("1234.5", "3 ms"), "without a unit"),
        (HEADER + ROW.replace("1234.5", "0"), "a time above zero"),
        (HEADER + ROW.replace("910b3", ""), "names no chip"),
        (HEADER + ROW.replace(",8,", ",2.5,"), "cores must be a whole number"),
        (HEADER + ROW.replace("tile=4096", "tile"), "NAME=VALUE"),
        (HEADER + ROW.replace("buffers", "tile"), "gives tile twice"),
        ("kernel,chip,l2,task_us\nadd,910b3,hot,1", "l2 must be one of"),
        ("kernel,chip,fraction,task_us\nadd,910b3,1/0,1", "fraction must be above 0"),
    ],
)
def test_a_faulty_table_says_what_to_change(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_row_runs_an_operator_on_seeded_data_or_on_a_file(read, tmp_path):
    np.save(tmp_path / "w.npy", np.ones(32768, np.float16))
    seeded, loaded = map(rebuild, read(HEADER + ROW + "hans_pdf,,,,1,x=w.npy,5\n", chip("910b1")))
    assert (seeded.trace.cores, seeded.knobs["tile"], seeded.summary()["bytes_out"]) == (8, 4096, 64 * 8192)
    assert (loaded.chip.name, loaded.summary()["bytes_in"]) == ("910b1", 65536)


def test_a_row_runs_a_kernel_file_with_its_settings(read, tmp_path):
    (tmp_path / "k.py").write_text(KERNEL)
    (row,) = read(HEADER + 'k.py:fill,910b3,f32,1024,2,"counts=int32(0, 64) times=0x3 twice=TRUE",5')
    assert rebuild(row).summary()["bytes_out"] == 2 * 6 * 64 * 4


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("addd,910b3,,,,,5", "Did you mean add"),
        ("add,910b3,,,,limits=3,5", "takes the settings"),
        ("none.py,910b3,,,,,5", "Cannot read"),
        ("k.py,910b3,,,,times=1,5", "the tensor y has no shape"),
        ("k.py,910b3,f32,8,,time=1,5", "Did you mean times"),
        ("k.py,910b3,f32,99999999999x99999999999,,,5", "at most"),
        ("k.py,910b3,f32,8,,counts=int8(999),5", "must list numbers that fit int8"),
        ('k.py,910b3,f32,8,,"counts=int32(0,512) times=1 twice=false",5', r"k\.py:\d+"),
    ],
)
def test_a_row_that_cannot_run_is_named(read, tmp_path, row, message):
    (tmp_path / "k.py").write_text(KERNEL)
    with pytest.raises(InputError, match=f"times.csv, line 2: .*{message}"):
        rebuild(read(HEADER + row)[0])
