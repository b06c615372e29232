import csv
import io
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import npuscope
from npuscope.analysis.instructions import instruction_table
from npuscope.output.export import cut, tables
from npuscope.support.files.spreadsheet import as_text


def read(path):
    return pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)


def assert_same(found, expected):
    assert list(found.columns) == list(expected.columns) and len(found) == len(expected)
    for name, column in expected.items():
        if column.dtype.kind in "iuf":
            values = (each.to_numpy(float, na_value=np.nan) for each in (found[name], column))
            np.testing.assert_allclose(*values, rtol=1e-9, atol=1e-12, err_msg=name)
        else:
            assert [*found[name].astype("string").fillna("")] == [*column.astype("string").fillna("")], name


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_folder_holds_the_runs_tables(any_run, format, tmp_path, monkeypatch):
    for module in (cut, tables):
        monkeypatch.setattr(module, "PIECE", 500 if len(any_run.trace) < 5000 else 5000)
    any_run.export(tmp_path / "out", format)
    assert {each.stem for each in (tmp_path / "out").iterdir()} == set(tables.RECORDED)
    for name in tables.RECORDED:
        expected = getattr(any_run, name).reset_index(drop=name != "instructions")
        assert_same(read(tmp_path / "out" / f"{name}.{format}"), expected)


@pytest.mark.parametrize("name", ["advice.csv", "advice.parquet", "barriers.csv"])
def test_tables_that_simulate_again_are_written_when_named(name, tmp_path):
    run = npuscope.profile("hans_pdf", shape=(32768,), dtype="bf16")
    run.export(tmp_path / name)
    expected = getattr(run, Path(name).stem)
    assert len(expected) > 0
    assert_same(read(tmp_path / name).filter(regex="_us$|line|fix"), expected.filter(regex="_us$|line|fix"))


@pytest.mark.parametrize("window", [None, (0.3, 0.6), (0.0, 0.001)])
def test_a_cut_keeps_its_instructions_and_their_sums(any_run, window, tmp_path):
    cores = [0, any_run.trace.cores - 1]
    start, end = (share * any_run.time_us for share in window or (0, 1))
    any_run.export(tmp_path, "parquet", cores=cores, window=window and (start, end))
    found = {name: read(tmp_path / f"{name}.parquet") for name in tables.RECORDED}
    rows = any_run.instructions.query("core in @cores and ready_us < @end and end_us > @start")
    assert_same(found["instructions"], rows.reset_index())
    assert_same(found["tiles"], any_run.tiles.query("core in @cores and start_us < @end and end_us > @start"))
    assert set(found["atomics"]["row"]) == set(any_run.atomics["row"]) & set(rows.index)
    for name, key in (("cores", "core"), ("lines", "line")):
        assert list(found[name].columns) == list(getattr(any_run, name).columns)
        counts = ["instructions", "bytes_in", "bytes_out", "vector_repeats"]
        sums = found[name].query("instructions > 0").groupby(key)[counts].sum()
        assert_same(sums, rows.assign(instructions=1).groupby(key)[counts].sum())
    assert found["lines"]["mte2_busy_us"].sum() == pytest.approx(found["cores"]["mte2_busy_us"].sum())


@pytest.mark.parametrize(("entry", "cores"), [("stuck", 50), ("overrunning", 3), ("nothing", 2)])
@pytest.mark.parametrize("format", ["csv", "parquet", "msprof"])
def test_runs_that_stop_or_do_nothing(launch, entry, cores, format, tmp_path):
    run = launch(entry, cores)
    run.export(tmp_path / "part", format, cores=cores - 1, window=(0.1, 0.4))
    run.export(tmp_path, format)
    if format == "msprof":
        text = (tmp_path / "PipeUtilization.csv").read_text()
        assert text.count("\n") == 1 + min(cores, 48) and not re.search("nan|inf", text)
    else:
        assert_same(read(tmp_path / f"findings.{format}"), run.findings)


def test_instructions_are_never_in_memory_together(tmp_path):
    def peak(elements):
        run = npuscope.profile("hans_pdf", shape=(elements,), dtype="bf16")
        _ = run.timeline, run.tile_map
        tracemalloc.start()
        run.export(tmp_path / "instructions.parquet")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not instruction_table.is_known(run)
        return most

    assert peak(1 << 22) < 1.3 * peak(1 << 20)


def test_source_and_file_names_stay_text_in_a_spreadsheet(launch, tmp_path):
    run = launch("copy_tiles")
    (file,) = run.trace.sources
    sites = tuple(replace(site, file="=cmd().py") for site in run.trace.sites)
    text = '@SUM(1,"2")\n' * 99
    run = replace(run, trace=replace(run.trace, sites=sites, sources={"=cmd().py": text}))
    run.export(tmp_path, "csv")
    run.export(tmp_path / "lines.parquet")
    first = {
        name: next(csv.DictReader((tmp_path / f"{name}.csv").open())) for name in ("lines", "instructions")
    }
    assert first["lines"]["source"] == '\'@SUM(1,"2")' and file != "=cmd().py"
    assert first["lines"]["file"] == first["instructions"]["file"] == "'=cmd().py"
    assert first["instructions"]["waited_for"] == "-1"
    assert read(tmp_path / "lines.parquet")["file"][0] == "=cmd().py"


@pytest.mark.parametrize("dtype", ["str", "string", object, "category"])
def test_as_text(dtype):
    run, kept = ["=1+1", "+a", "-x.py", "@a", "\t1", "\r=1", " =1", "-1+2"], ["a=b", "-1.5e3", "'=1+1", "核"]
    frame = pd.DataFrame({"=name": pd.Series([*run, *kept, None], dtype=dtype), "number": -1.5})
    before = frame.copy()
    header, *rows = csv.reader(
        io.StringIO(as_text(frame).to_csv(index=False, quoting=csv.QUOTE_ALL), newline="")
    )
    assert header == ["'=name", "number"]
    assert rows == [[cell, "-1.5"] for cell in [*(f"'{each}" for each in run), *kept, ""]]
    pd.testing.assert_frame_equal(frame, before)
