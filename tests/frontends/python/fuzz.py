"""Fuzzes the compiler and the machine, with numba's bounds checks on. Only npuscope.Error may come out.

python tests/frontends/python/fuzz.py --cases 20000 [--first SEED] [--kind calls]
"""

import argparse
import faulthandler
import os
import random
import sys
import traceback
from collections import Counter

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import numpy as np
from fuzz_programs import CallProgram, ScalarProgram, mutant

import npuscope
from npuscope.frontends import python as compiler
from npuscope.launch.kernel import Kernel

LIMITS = npuscope.Limits(instructions=20_000, scalar_steps=1_000_000, seconds=5)
SECONDS_A_CASE = 900
"""The first case waits for the engine to compile."""

SCALAR_KERNEL = """
import asc
@asc.jit
def k(out: asc.GlobalAddress, a: int, b: int):
    box, cells = Box(a), asc.array(asc.int64, 4)
    result = main(a, b, box, cells)
    g = asc.GlobalTensor()
    g.set_global_buffer(out)
    for index, value in enumerate((result, box.value, cells[0], cells[1], cells[2], cells[3])):
        g.set_value(index, value)
"""


def scalars(rng):
    """Python, running the same text, says what the result must be."""
    text = ScalarProgram(rng).text()
    yield text
    python = {}
    exec(text, python)
    kernel = Kernel(compiler.parse(text + SCALAR_KERNEL, "fuzz.py"))
    for _ in range(3):
        a, b, out, cells = rng.randrange(300), rng.randrange(9), np.zeros(6, np.int64), [0] * 4
        box = python["Box"](a)
        expected = [python["main"](a, b, box, cells), box.value, *cells]
        try:
            kernel.launch(out, a, b)
        except npuscope.Error as error:
            assert "too large" in str(error), error
            raise
        assert out.tolist() == expected, f"a={a}, b={b}: {out.tolist()} is not {expected}"


def calls(rng):
    chip = rng.choice(["910b3", "950pr"])
    text = CallProgram(rng).text(with_registers=chip == "950pr")
    yield f"# {chip}\n{text}"
    x = np.frombuffer(rng.randbytes(16384), np.uint16) & rng.choice([0xFFFF, 0x0060, 0])
    kernel = Kernel(compiler.parse(text, "fuzz.py"))
    inspect(kernel.launch, x, np.zeros_like(x), 0, cores=rng.choice([1, 2]), chip=chip)


def mutants(rng):
    text = mutant(rng)
    yield text

    def argument(parameter):
        if parameter.kind == "struct":
            return {field.name: argument(field) for field in parameter.fields}
        if parameter.kind == "tensor":
            return np.ones(8192, np.int32 if parameter.name == "pdf" else dtype)
        return 2 if parameter.kind == "constant" else rng.choice([1, 2, 2, 8, 64])

    dtype = rng.choice([np.float32, np.int32])
    source = compiler.parse(text, "fuzz.py")
    arguments = map(argument, source.parameters)
    inspect(Kernel(source).launch, *arguments, cores=2, chip="950pr" if "reg." in text else "910b3")


def inspect(launch, *arguments, **keywords):
    """A run that ends in a fault must still give its tables."""
    try:
        run = launch(*arguments, **keywords, limits=LIMITS)
    except npuscope.KernelFault as fault:
        fault.run.summary(), fault.run.findings
        raise
    run.summary(), run.findings


KINDS = {kind.__name__: kind for kind in (scalars, calls, mutants)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300, help="of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kind", choices=KINDS, action="append")
    options = parser.parse_args()
    faulthandler.enable()
    # numba reports an index out of bounds inside a native routine as unraisable.
    unraisable = []
    sys.unraisablehook = lambda report: unraisable.append(f"{report.exc_value!r} in {report.object}")
    failures = 0
    for name in options.kind or KINDS:
        outcomes = Counter()
        for seed in range(options.first, options.first + options.cases):
            print(f"{name} {seed}", end="\r", file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(SECONDS_A_CASE, exit=True)
            case, problems = KINDS[name](random.Random(seed)), unraisable
            text = next(case)
            try:
                next(case, None)
                outcomes["ran"] += 1
            except npuscope.Error as error:
                outcomes[type(error).__name__] += 1
            except Exception:
                problems.append(traceback.format_exc(limit=-3))
            if problems:
                failures += 1
                print(f"FAILED --kind {name} --first {seed} --cases 1", *problems, sep="\n", flush=True)
                print(text if options.cases == 1 else "")
                problems.clear()
        print(
            f"{name}: {', '.join(f'{count} {outcome}' for outcome, count in sorted(outcomes.items()))}",
            flush=True,
        )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
