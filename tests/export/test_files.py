import errno
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import npuscope
from npuscope.cli import main
from npuscope.export import files
from npuscope.export.cut import Cut

SMALL = ["add", "--shape", "20000", "--set", "cores=4"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written():
    return sorted(str(each) for each in Path().rglob("*") if each.is_file())


@pytest.mark.parametrize(
    ("path", "options", "file", "starts"),
    [
        ("a.JSON", {}, "a.JSON", "{"),
        ("new/", {"format": " Trace"}, "new/trace.json", "{"),
        (".", {"format": "trace"}, "trace.json", "{"),
        (Path("no/such/a.json"), {"window": (None, 2)}, "no/such/a.json", "{"),
        ("no/such/", {"format": "csv", "table": "cores"}, "no/such/cores.csv", '"core"'),
        ("a.csv", {"window": (1, None)}, "a.csv", '"row"'),
        ("a.csv", {}, "a.csv", '"row"'),
        ("Lines.csv", {"format": "CSV"}, "Lines.csv", '"file"'),
        ("lines.csv", {"table": "tiles"}, "lines.csv", '"core","tile"'),
        (".", {"format": "csv", "table": "critical-path"}, "critical_path.csv", '"file"'),
        ("a.parquet", {"table": "cores"}, "a.parquet", "PAR1"),
    ],
)
def test_paths(run, path, options, file, starts):
    run.export(path, **options)
    assert written() == [file] and Path(file).read_bytes().startswith(starts.encode())


@pytest.mark.parametrize("format", files.FORMATS)
def test_a_zip_file_holds_the_folder(run, format):
    run.export("a.zip", format)
    run.export("a/", format)
    with zipfile.ZipFile("a.zip") as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    assert held == {each.name: each.read_bytes() for each in Path("a").iterdir()}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "a"}, "Name a format"),
        ({"format": "parqet"}, "Did you mean parquet"),
        ({"format": 3}, "no format 3"),
        ({"format": "csv"}, "a folder or a .csv file, not a.json"),
        ({"path": "a.csv", "format": "msprof"}, "writes a folder"),
        ({"table": "tiles"}, "csv or parquet"),
        ({"path": "a.csv", "table": "outputs"}, "no table 'outputs'"),
        *(({"path": path}, "Give a path") for path in ("", None, 1, "a\0.json")),
        ({"path": f"{__file__}/no/a.json"}, "is a file, not a folder"),
        ({"path": f"{__file__}/such", "format": "csv"}, "is a file, not a folder"),
        ({"path": "\ud800.json"}, "cannot spell"),
        ({"format": "Perfetto"}, "Use trace"),
        ({"path": "a" * 300 + ".json"}, "too long"),
        ({"path": "a" * 300, "format": "msprof"}, "too long"),
        ({"path": os.devnull, "format": "msprof"}, "a file has that name"),
        *(({"cores": cores}, "the run has cores 0–4") for cores in (5, [-1], [], "", "3-9", range(10**12))),
        *(({"cores": cores}, "as numbers") for cores in (1.5, [1.0], True, "a", "3-1", "-1", [[1]])),
        *(({"window": each}, "a start and an end") for each in (3, (1,), "12", (0, np.nan), (1, 2, 3))),
        ({"window": (2, 2)}, "end after it starts"),
        ({"window": (1e6, 2e6)}, "outside the run"),
    ],
)
def test_bad_input_is_explained_and_writes_nothing(run, options, message):
    with pytest.raises(npuscope.InputError, match=message):
        run.export(**{"path": "a.json"} | options)
    assert not os.listdir()


@pytest.mark.parametrize(
    "cores", ["0-2,4", " 4; 0 – 2 ", "0 1 2，4", [4, 2, 1, 0, 0], np.array([0, 1, 2, 4])]
)
def test_cores_as_people_give_them(run, cores):
    assert Cut.of(run, cores).cores.tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize("path", ["old", "new", "old/cores.csv", "old/a.zip"])
def test_a_failure_leaves_all_as_it_was(run, path, monkeypatch):
    Path("old").mkdir()
    before = ["old/cores.csv", "old/instructions.csv", "old/notes.txt"]
    for name in before:
        Path(name).write_text("mine")

    def fill_disk(cut, name, file):
        file.write(b"part")
        if name == "cores":
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(npuscope.InputError, match="No space left"):
        patch.setattr(files, "write_csv", fill_disk)
        run.export(path, "csv")
    assert os.listdir() == ["old"] and written() == before
    assert {Path(name).read_text() for name in before} == {"mine"}
    run.export(path, "csv")
    assert Path("old/notes.txt").read_text() == "mine"


def test_a_link_is_written_through_and_permissions_stay(run):
    Path("real.json").touch(0o600)
    Path("link.json").symlink_to("real.json")
    run.export("link.json")
    assert Path("link.json").is_symlink() and Path("real.json").stat().st_mode & 0o777 == 0o600
    assert json.loads(Path("real.json").read_text())["predicted"]


@pytest.mark.parametrize("window", ["1:2", "1-2", "1000ns : 2 µs", "0.001:0.002ms"])
def test_command(window):
    assert main(["export", *SMALL, "-o", "a.csv", "--cores", "1-2", "--window", window]) == 0
    table = npuscope.profile("add", shape=(20000,), cores=4).instructions
    expected = table.query("1 <= core <= 2 and ready_us < 2 and end_us > 1").index
    assert pd.read_csv("a.csv")["row"].tolist() == expected.tolist() != []


@pytest.mark.parametrize(
    "words", [["--window", "soon"], ["--window", "5"], ["--cores", "4"], ["--format", "x"]]
)
def test_command_refuses(words, capsys):
    assert main(["export", *SMALL, "-o", "a.json", *words]) == 2
    assert capsys.readouterr().err.startswith("npuscope: ") and not written()


@pytest.mark.parametrize("entry", ["stuck", "overrunning"])
def test_command_exports_a_saved_run_that_stopped(launch, entry, capsys):
    launch(entry, cores=2).save("run.npuscope")
    assert main(["export", "run.npuscope", "-o", "a.json"]) == 1
    assert "the kernel does not finish" in capsys.readouterr().err
    assert json.loads(Path("a.json").read_text())["metadata"]["stopped"]
