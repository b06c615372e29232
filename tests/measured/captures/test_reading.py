"""Reading captures: every version, as saved by people, and what is refused."""

import csv
import random
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

from npuscope import InputError
from npuscope.cli import main
from npuscope.formats import sheets
from npuscope.measured.captures import open_capture
from npuscope.measured.captures.clock import fitting_chips
from npuscope.measured.captures.files import Bounds
from npuscope.measured.captures.reading import is_capture, read_capture

CORES = "block_id,sub_block_id,aic_time(us),aiv_time(us),aiv_total_cycles,"
OP_FILES = {
    "OpBasicInfo": "Op Name,Op Type,Task Duration(us),Block Dim,Current Freq,\nscale_0,vector,9.5,2,NA,\n",
    "PipeUtilization": f"{CORES}aiv_vec_time(us),aiv_mte2_time(us),\n0,cube0,3.0,NA,NA,NA,NA,\n"
    "0,vector0,NA,8.0,13200,1.0,5.0,\n1,vector0,NA,6.0,9900,2.0,4.0,\n",
    "Memory": f"{CORES}GM_to_UB_datas(KB),UB_to_GM_datas(KB),\n"
    "0,vector0,NA,8.0,13200,64.0,32.0,\n1,vector0,NA,6.0,9900,16.0,8.5,\n",
}


def op_folder(folder, stamp="", name="scale_0"):
    folder.mkdir(parents=True, exist_ok=True)
    for kind, text in OP_FILES.items():
        (folder / f"{kind}{stamp}.csv").write_text(text.replace("scale_0", name))
    return folder


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.ranking(), second.ranking())
    assert (first.skipped, first.clock) == (second.skipped, second.clock)


@pytest.mark.parametrize(
    ("name", "tasks", "chips"),
    [
        ("kernel_details_2023_memory_l0.csv", 20, ["910b1"]),
        ("kernel_details_2025_level0.csv", 187, []),
        ("kernel_details_2025_pipe.csv", 185, ["910b2"]),
        ("op_summary_2026_slice.csv", 20, ["910b3", "910b2"]),
    ],
)
def test_every_row_of_a_real_file_is_a_task_or_counted(samples, name, tasks, chips):
    capture = open_capture(samples / name)
    with (samples / name).open() as file:
        rows = list(csv.DictReader(file))
    assert (len(capture.tasks), sum(capture.skipped.values())) == (tasks, len(rows) - tasks)
    assert [chip.name for chip in fitting_chips(capture.clock)] == chips
    assert capture.ranking()["total_us"].sum() == pytest.approx(capture.tasks["task_us"].sum())


def test_a_real_files_times_are_its_own_and_per_block(samples):
    raw = pd.read_csv(samples / "kernel_details_2025_pipe.csv")
    raw = raw[raw["Accelerator Core"].isin(["AI_VECTOR_CORE", "MIX_AIV"])]
    tasks = open_capture(samples / "kernel_details_2025_pipe.csv").tasks
    tasks = tasks[~tasks["uses_cube"]]
    np.testing.assert_allclose(tasks["task_us"], raw["Duration(us)"])
    np.testing.assert_allclose(tasks["mte2_us"], raw["aiv_mte2_time(us)"] / np.ceil(raw["Block Dim"] / 48))


def test_real_files_read_the_same_with_semicolons_and_decimal_commas(samples, write):
    for path in samples.glob("*.csv"):
        with path.open() as file:
            rows = _commas(csv.reader(file))
        assert_same(open_capture(write(rows, header=None, delimiter=";")), open_capture(path))


def test_skipped_rows_are_counted_by_reason(write, step):
    odd = [[*step[0][:4], cell, *step[0][5:]] for cell in ("N/A", "#VALUE!", "-3")]
    capture = open_capture(write([*step, *odd, ["Total", "", "", "", 99, *[""] * 12], step[0][:5]]))
    assert capture.tasks["task_us"].tolist() == [12.5, 1200.25, 80, 14.5, 6.125]
    by_word = {
        "communication": 1,
        "AI CPU": 1,
        "no duration": 1,
        "plain number": 2,
        "totals": 1,
        "cut": 1,
    }
    assert {word: sum(n for why, n in capture.skipped.items() if word in why) for word in by_word} == by_word


def _commas(rows):
    return [[str(cell).replace(".", ",") for cell in row] for row in rows]


SAVED = {
    "semicolons": lambda rows: (_commas(rows), {"delimiter": ";"}),
    "tabs": lambda rows: (rows, {"delimiter": "\t"}),
    "quoted decimal commas": lambda rows: (_commas(rows), {}),
    "old Mac": lambda rows: (rows, {"lineterminator": "\r"}),
    "BOM": lambda rows: ([[f"\ufeff{rows[0][0]}", *rows[0][1:]], *rows[1:]], {}),
    "inner quotes lost": lambda rows: ([[str(cell).strip('"') for cell in row] for row in rows], {}),
    "scientific": lambda rows: ([rows[0], *([*row[:3], "1.7E+15", *row[4:]] for row in rows[1:])], {}),
    "title": lambda rows: ([["Step 5, rank 0"], [], *rows], {}),
    "empty rows": lambda rows: ([each for row in rows for each in (row, [], [""] * len(row))], {}),
    "reordered": lambda rows: ([row[::-1] for row in rows], {}),
    "lower header": lambda rows: ([[cell.lower() for cell in rows[0]], *rows[1:]], {}),
    "header again": lambda rows: ([*rows[:3], rows[0], *rows[3:]], {}),
    "trailing separators": lambda rows: ([rows[0], *([*row, ""] for row in rows[1:])], {}),
    "thousands": lambda rows: (
        [[f"{c:,}" if isinstance(c, int | float) else c for c in r] for r in rows],
        {},
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_the_same(write, step, way, monkeypatch):
    clean = open_capture(write(step))
    rows, dialect = SAVED[way]([write.header, *step])
    monkeypatch.setattr(sheets, "BLOCK_CHARACTERS", 400)
    assert_same(open_capture(write(rows, "saved.csv", None, **dialect)), clean)


def test_letter_case_changes_no_number(write, step):
    path = write(step)
    clean = open_capture(path).ranking().select_dtypes("number")
    for change in (str.upper, str.lower):
        path.write_text(change(path.read_text()))
        pd.testing.assert_frame_equal(open_capture(path).ranking().select_dtypes("number"), clean)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace('"', "").encode(), "quotes .* lost"),
        (lambda text: text.replace("Relu", "é").encode("cp1252"), "not text in UTF-8 or GBK.*Save it as"),
        (lambda text: text.replace("12.5", '"12,5"').encode(), "decimal point and others a decimal comma"),
        (lambda text: text.replace("Duration(us)", "Duration(ms)").encode(), "no column Task Duration"),
        (lambda text: text.replace("Task Start Time", "Duration").encode(), "two columns"),
        (lambda text: text.partition("\n")[0].encode(), "no rows"),
        (lambda text: b"", "no header"),
        (lambda text: b"PK\x03\x04" + text.encode(), "damaged zip"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(write, step, damage, cause):
    path = write(step)
    path.write_bytes(damage(path.read_text()))
    with pytest.raises(InputError, match=cause):
        open_capture(path)


def test_a_workbook_is_told_how_to_be_saved(tmp_path):
    with zipfile.ZipFile(tmp_path / "op_summary.xlsx", "w") as book:
        book.writestr("[Content_Types].xml", "")
    with pytest.raises(InputError, match="Save its sheet as CSV UTF-8"):
        open_capture(tmp_path / "op_summary.xlsx")


def test_random_damage_gives_a_capture_or_an_input_error(write, step):
    path, rng, read = write(step), random.Random(1), 0
    text = path.read_text()
    for _ in range(60):
        cells = re.split("(,|\n)", text)
        for _ in range(3):
            cells[rng.randrange(len(cells))] = rng.choice(
                ["", '"', ";", "\n", "1e99", "9" * 30, "inf", "\0", "0"]
            )
        path.write_text("".join(cells))
        try:
            read += len(open_capture(path).ranking()) > 0
        except InputError:
            continue
    assert read > 10


def test_slices_join_in_order_and_a_second_export_counts_once(write, step, tmp_path):
    whole = open_capture(write(step, "whole.csv"))
    write(step[3:], "prof/op_summary_slice_10_2026.csv")
    write(step[:3], "prof/op_summary_slice_2_2026.csv")
    assert_same(open_capture(tmp_path / "prof"), whole)
    twice = open_capture(write(step, "a/op_summary_1.csv"), write(step, "a/op_summary_2.csv"))
    assert len(twice.tasks) == 5 and twice.skipped["a repeat of another file"] == 7


def test_a_pytorch_profile_is_not_read_twice(write, step, tmp_path):
    write(step, "rank/ASCEND_PROFILER_OUTPUT/kernel_details.csv")
    write(step[:2], "rank/PROF_1/mindstudio_profiler_output/op_summary_slice_0_1.csv")
    assert len(open_capture(tmp_path / "rank").tasks) == 5


@pytest.mark.parametrize("given", ["folder", "files", "zip"])
def test_msprof_op_is_averaged_over_its_vector_cores(tmp_path, given):
    folder = op_folder(tmp_path / "OPPROF_1", "_20260101120000123")
    (folder / "visualize_data.bin").write_bytes(b"\xff\0")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"OPPROF_1/{file.name}")
            archive.writestr(f"__MACOSX/OPPROF_1/._{file.name}", b"\xff")
    capture = open_capture(
        *{"folder": [folder], "files": folder.iterdir(), "zip": [tmp_path / "a.zip"]}[given]
    )
    row = capture.ranking().loc[1]
    assert row[["name", "blocks", "task_us", "core_us", "vector_us", "mte2_us", "bytes"]].tolist() == [
        *("scale_0", 2, 9.5, 7.0, 1.5, 4.5, 120.5 * 1024)
    ]
    assert capture.clock.mhz == 1650 and not capture.predicted


def test_several_kernels_of_msprof_op_stay_apart(tmp_path):
    op_folder(tmp_path / "first/0", name="first")
    op_folder(tmp_path / "both", "_20260101120000123", "second")
    op_folder(tmp_path / "both", "_20260101120009456", "third")
    (tmp_path / "both/Memory_20260101120009456.csv").unlink()
    moved = open_capture(tmp_path).ranking().set_index("name")["bytes"]
    assert moved.isna().to_dict() == {"first": False, "second": False, "third": True}
    with pytest.raises(InputError, match="Give OpBasicInfo"):
        open_capture(tmp_path / "first/0/PipeUtilization.csv")


@pytest.mark.parametrize("limit", [{"bytes": 100}, {"rows": 5}, {"operators": 2}, {"files": 0}])
def test_limits_hold_for_what_a_zip_unpacks_to(write, step, tmp_path, limit):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write(step), "op_summary.csv")
    with pytest.raises(InputError, match="past the limit"):
        read_capture([tmp_path / "a.zip"], Bounds(**limit))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_file_from_a_chinese_excel_reads_the_same(write, step, encoding):
    step[-2][0] = "激活层"
    path = write([*step, ["合计", "", "", "", 99, *[""] * 12]])
    clean = open_capture(path)
    path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert_same(open_capture(path), clean)
    assert is_capture(str(path)) and clean.tasks["name"].iloc[-1] == "激活层"


@pytest.mark.parametrize(("name", "magic"), [("out.rep", b"cann-rep"), ("op_summary.csv", b"npu-rep\0")])
def test_a_report_container_is_refused_as_that(tmp_path, name, magic):
    (tmp_path / name).write_bytes(magic + b"\0\xff\x83\n" + OP_FILES["OpBasicInfo"].encode())
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=f"{name} is a report container.*OpBasicInfo.csv"):
            open_capture(path)


def test_a_report_beside_its_files_is_only_named(tmp_path):
    (op_folder(tmp_path) / "out.rep").write_bytes(b"cann-rep")
    assert open_capture(tmp_path).notes == ("Not read, as no capture: out.rep.",)


UNCOUNTED = """\
Stream ID,Name,Type,Accelerator Core,Duration(us),Block Dim,aic_total_cycles,aiv_time(us),aiv_total_cycles,\
aiv_vec_time(us),aiv_vec_ratio,aiv_mte2_time(us),aiv_mte2_ratio
2,add,Add,AI_CORE,10.5,0,0,0.0,700000,0.0,0.25,0.0,0.625
7,add,Add,AI_CORE,30.5,0,0,0.0,900000,0.0,0.125,0.0,0.75
N/A,mul,Mul,AI_CORE,4.5,0,0,0.0,8000,0.0,0.5,0.0,0.375
2,add,Add,AI_CORE,11.5,0,0,0.0,710000,0.0,0.25,0.0,0.625
2,mm,MatMul,AI_CORE,50,0,800000,0.0,0,0.0,0.0,0.0,0.0
"""


def test_without_block_counts_cycles_and_ratios_are_kept_and_streams_stay_apart(tmp_path, capsys):
    (path := tmp_path / "kernel_details.csv").write_text(UNCOUNTED)
    capture = open_capture(path)
    rows = capture.ranking().sort_index().fillna({"stream": -1})
    columns = ["stream", "launches", "task_us", "cycles", "vector_ratio", "mte2_ratio"]
    assert rows.loc[~rows["uses_cube"], columns].values.tolist() == [
        [2, 2, 10.5, 700000, 0.25, 0.625],
        [-1, 1, 4.5, 8000, 0.5, 0.375],
        [7, 1, 30.5, 900000, 0.125, 0.75],
    ]
    assert rows[["core_us", "mte2_us"]].isna().all(axis=None)
    notes = " ".join(capture.notes)
    assert "block count of 0" in notes and "2 streams" in notes and "metric group" not in notes
    assert main(["compare", str(path)]) == 0
    assert re.search(r"3 +Add +7 +1 +30.5 µs +900,000 +MTE2 75", capsys.readouterr().out)


def test_utf_8_that_is_also_valid_gbk_stays_utf_8(write, step):
    step[0][0] = "aclnn_ää"
    assert open_capture(write(step)).tasks["name"][0] == "aclnn_ää"
