"""Made-up captures in the profilers' formats, and the real ones where they are at hand."""

import csv

import pytest

from paths import shared

HEADER = [
    *("Op Name", "OP Type", "Task Type", "Task Start Time(us)", "Task Duration(us)", "Block Dim"),
    *("Input Shapes", "Input Data Types", "Output Shapes", "Output Data Types", "aic_total_cycles"),
    *("aiv_time(us)", "aiv_total_cycles"),
    *(f"aiv_{pipe}_time(us)" for pipe in ("vec", "scalar", "mte2", "mte3")),
]


def _task(kind, us, inputs, outputs, blocks=40, dtype="FLOAT", unit="AI_VECTOR_CORE", pipes=None, mhz=1800):
    core, *pipes = pipes or (round(us * 0.9, 3), 0.25, 0.5, round(us / 2, 3), round(us / 4, 3))
    tensors = [
        cell for each in (inputs, outputs) for cell in (f'"{each}"', ";".join([dtype] * len(each.split(";"))))
    ]
    cycles = round(core * blocks * mhz)
    return [
        f"aclnn_{kind}",
        kind,
        unit,
        "1700000000000000.125\t",
        us,
        blocks,
        *tensors,
        0,
        core,
        cycles,
        *pipes,
    ]


@pytest.fixture
def task():
    """`task("Add", 12.5, "64,64;64,64", "64,64")` is a row. `pipes` is core, Vector, Scalar, MTE2, MTE3."""
    return _task


@pytest.fixture
def write(tmp_path):
    def write(rows, name="op_summary_1.csv", header=HEADER, **dialect):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
        return path

    write.header = HEADER
    return write


@pytest.fixture
def step():
    """Two Adds alike, a slow Transpose, a MatMul, a Relu, and two rows that are no tasks of the cores."""
    return [
        _task("Add", 12.5, "512,1024;512,1024", "512,1024"),
        _task("Transpose", 1200.25, "2048,1024", "1024,2048"),
        _task("MatMul", 80, "64,64;64,64", "64,64", unit="AI_CORE", pipes=(0,) * 5),
        _task("Add", 14.5, "512,1024;512,1024", "512,1024"),
        ["hcom_allReduce_1", "hcom_allReduce_", "HCCL", "1700000000000001.5", 900, 0, *["N/A"] * 11],
        _task("Relu", 6.125, "640,1024", "640,1024"),
        _task("Unique", 50, "64", "64", unit="AI_CPU"),
    ]


@pytest.fixture
def samples():
    return shared("profiler-samples")
