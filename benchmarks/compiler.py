"""The Python front end: compile time, scalar speed, and what it adds to each call."""

import sys
import time
from importlib.resources import files
from types import FunctionType

import numba
import numpy as np
from harness import Report, best_seconds

from npuscope.frontends import python as compiler
from npuscope.frontends.python import interpreter
from npuscope.frontends.python.bytecode import FRAME
from npuscope.machine.driver import execute
from npuscope.machine.state import CORE
from npuscope.timing.profile_file import chip

PASSES = 5_000_000
KERNELS = """
import asc

@asc.jit
def arithmetic(n: int):
    state, cells = 1, asc.array(asc.int64, 16)
    for i in range(n):
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        cells[(state >> 8) & 15] += i
    asc.set_vector_mask(cells[0], 0, asc.half)

@asc.jit
def calls(n: int):
    for i in range(n):
        asc.set_pad_value(i)
        asc.set_pad_value(n)
"""


def run(entry: str):
    frontend = compiler.parse(KERNELS, "benchmark.py", entry).bind({"n": PASSES})
    return execute(frontend, {}, 1, chip("910b3").target, threads=1).trace


def front_end_alone() -> tuple[float, float]:
    """Seconds to compile the interpreter, and seconds a call, with a machine that does nothing."""
    idle = numba.cfunc(numba.int64(numba.from_dtype(CORE)))(lambda core: 0)
    original = interpreter.interpret.py_func
    copy = FunctionType(original.__code__, original.__globals__ | {"step": idle})
    compiled = numba.njit(_nrt=False, error_model="numpy")(copy)
    frontend = compiler.parse(KERNELS, "benchmark.py", "calls").bind({"n": PASSES})
    program, core = frontend.program, np.zeros(1, CORE)

    def until_the_fuel_ends() -> None:
        frame = np.zeros(1, FRAME)
        frame["fuel"] = 3 * PASSES  # Two calls and a jump a pass.
        tables = program.operations, program.calls, program.patches
        compiled(*tables, frontend.registers.copy(), frame, core, core["call"].ctypes.data)

    start = time.perf_counter()
    until_the_fuel_ends()
    return time.perf_counter() - start, best_seconds(until_the_fuel_ends) / (2 * PASSES)


def compile_seconds() -> float:
    text = files("npuscope.operators.hans_pdf").joinpath("kernel.py").read_text("utf-8")
    source = compiler.parse(f"{text}# {time.perf_counter()}", "kernel.py")
    start = time.perf_counter()
    tiling = {field.name: 1 for field in source.parameters[2].fields}
    source.bind({"x": np.zeros(1, np.float16), "pdf": np.zeros(1, np.int32), "tiling": tiling})
    return time.perf_counter() - start


def main() -> int:
    report = Report()
    report.at_most("Compile hans_pdf", 1e3 * min(compile_seconds() for _ in range(5)), 45, "ms")
    operations = int(run("arithmetic").scalar_ops.sum())
    rate = operations / best_seconds(lambda: run("arithmetic")) / 1e6
    report.at_least("Scalar operations", rate, 300, "M/s")
    seconds_to_compile, alone = front_end_alone()
    report.at_most("Compile the interpreter", seconds_to_compile, 6, "s")
    report.at_most("A call, front end alone", 1e9 * alone, 15, "ns")
    per_call = 1e9 * best_seconds(lambda: run("calls")) / (2 * PASSES)
    report.figure("A call that leaves no row, with the machine", per_call, "ns")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
