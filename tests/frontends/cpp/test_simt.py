"""SIMT threads on the 950: their results, what they leave in the trace, and their faults."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope.dtypes import DType
from npuscope.machine import small_floats
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.values.stepping import words
from npuscope.values.stepping.history import History
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers

KERNEL = Path(__file__).parent / "kernels" / "simt.cpp"
X = np.random.default_rng(0).uniform(0.01, 0.99, 4096).astype(np.float32)
GATHER, REVERSE, WARPS, COUNT, MATHS, GROUPS, FLOAT8, PATIENT = range(8)

PURE = """
#include "acl/acl.h"
__global__ __launch_bounds__(8) void places(int* out) {
    extern __ubuf__ int sums[];
    sums[threadIdx.x] = 100 * blockIdx.y + 10 * blockIdx.x + threadIdx.x;
    asc_syncthreads();
    out[(blockIdx.y * gridDim.x + blockIdx.x) * 8 + threadIdx.x] = sums[7 - threadIdx.x];
}
"""
MAIN = """
int main() {
    int* out;
    aclrtMalloc((void**)&out, 6 * 32, ACL_MEM_MALLOC_HUGE_FIRST);
    places<<<dim3(3, 2), 8, 32, nullptr>>>(out);
}"""


@pytest.fixture(scope="module")
def launch():
    kernel = npuscope.load(KERNEL)

    def launch(which, cores=1, step=1, x=X, **options):
        arrays = x, np.zeros_like(X), np.zeros(len(X), np.int32)
        try:
            return kernel.launch(*arrays, which=which, step=step, cores=cores, chip="950pr", **options)
        except npuscope.KernelFault as fault:
            return fault.run

    return launch


def replayed(run, tensor):
    replay = Replay(run.trace)
    replay.run_to(len(run.trace))
    return replay.gm(tensor).view(np.float32)


def total(run, op, field):
    forms = run.trace.forms[run.trace.form]
    return forms[field][forms["op"] == op].sum()


def test_threads_leave_their_traffic_lines_and_values(launch, tmp_path):
    run = launch(GATHER, cores=4, step=33)
    expected = 2 * X[np.arange(4096) * 33 % 4096]
    assert np.array_equal(run.outputs["y"], expected) and run.findings.empty
    assert np.array_equal(run.outputs["z"], np.arange(4096) // 256 % 4)
    assert total(run, Op.SIMT_STORE, "gm_bytes") == 2 * X.nbytes
    sites = run.trace.forms["site"][run.trace.forms["op"] == Op.SIMT_LOAD]
    lines = KERNEL.read_text("utf-8").split("\n")
    assert {lines[run.trace.sites[site].line - 1].partition("// ")[2] for site in sites} == {"gathers"}
    run.save(path := tmp_path / "run.npuscope")
    assert np.array_equal(replayed(npuscope.open_run(path), 1), expected)
    assert "SIMT threads" in str(run.explain("y", 5))


def test_a_warps_neighbouring_accesses_are_one_request(launch):
    near, far = (launch(GATHER, step=step) for step in (1, 33))
    warps = 4096 // 32
    assert total(near, Op.SIMT_REQUESTS, "issues") == 3 * warps
    assert total(far, Op.SIMT_REQUESTS, "issues") == (32 + 2) * warps
    assert far.time_us > near.time_us


def test_threads_share_the_ub_with_copies_and_vector_calls(launch, errors):
    run = launch(REVERSE, cores=16)
    expected = X.reshape(16, -1)[:, ::-1].ravel() + 1
    assert np.array_equal(run.outputs["y"], expected) and run.findings.empty
    assert np.array_equal(replayed(run, 1), expected)
    assert errors(launch(REVERSE, cores=16, step=0)) == [("race", "reads")]


@pytest.mark.parametrize(("which", "cores"), [(REVERSE, 2), (COUNT, 2)])
def test_the_tables_exports_and_stepper_take_simt_rows(launch, tmp_path, which, cores):
    run = launch(which, cores)
    for table in (run.instructions, run.tiles, run.cores, run.lines, run.critical_path):
        assert len(table)
    assert run.advice is not None and str(run.verdict) and run.roofline.bytes
    run.export(tmp_path / "trace.json")
    assert "SIMT" in (tmp_path / "trace.json").read_text("utf-8")
    history, said = History(run.trace), set()
    for row in range(run.trace.first_row[1]):
        moment = history.at(row)
        said.add(words.sentence(moment, operand_groups(moment, Buffers(run.trace, row))))
    assert "SIMT arithmetic sums up many threads, and the stepper does not look inside them" in said


def test_warp_calls(launch):
    run, thread = launch(WARPS), np.arange(256)
    lane = thread % 32
    expected = [
        thread // 8 * 8 + 5,
        np.where(lane % 16 < 2, thread, thread - 2),
        np.where(lane > 28, thread, thread + 3),
        thread & ~8,
        np.where(lane % 2, np.uint32(0xAAAAAAAA).view(np.int32), 240),
        np.where(lane < 4, 105, 96),
        np.full(256, 2),
    ]
    assert np.array_equal(run.outputs["z"].reshape(256, 16).T[:7], expected)
    sums = X[:256]
    for _ in range(5):
        sums = sums[::2] + sums[1::2]
    assert np.array_equal(run.outputs["y"][:256], sums.repeat(32))


def test_cooperative_groups_address_spaces_and_the_clock(launch):
    thread = np.arange(256)
    rank, odd = thread % 8, thread % 2
    expected = [
        thread - rank + 3,
        np.where(rank < 2, thread, thread - 2),
        thread ^ 1,
        np.full(256, 0b100010),
        100 * (thread // 8) + rank // 2,
        np.where(rank < 3, 31, 50),
        np.where(np.isin(rank, (2, 7)), thread, thread + 1),
        odd * (thread - rank + 1),
        odd * 2 * (thread < 8),
        thread ^ 3,
        np.ones(256),
        thread.reshape(-1, 32).sum(1).repeat(32),
    ]
    assert np.array_equal(launch(GROUPS).outputs["z"].reshape(256, 16).T[:12], expected)


def test_pairs_of_float8(launch):
    x = (np.arange(4096) % 128 + 128) * 2.0 ** (np.arange(4096) // 128 - 22)
    outputs = launch(FLOAT8, x=x.astype(np.float32)).outputs
    for column, kind in enumerate((ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)):
        codes = outputs["z"].view(np.uint8).reshape(-1, 2, 2)[:, column]
        assert np.array_equal(codes, np.stack([x, -x], 1).astype(kind).view(np.uint8))
    row = DType.HIFLOAT8 - small_floats.FIRST
    steps = small_floats.STEPS[row, : small_floats.LAST[row] + 2]
    nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, x, "right")]
    assert np.array_equal(-outputs["y"], np.where(nearest > 32768, np.inf, nearest))


def test_a_long_loop_that_reads_memory_is_neither_a_spin_nor_past_the_limit(launch):
    run = launch(PATIENT, step=200_000, limits=npuscope.Limits(scalar_steps=1000))
    assert run.outputs["z"][0] == 200_000


def test_atomics_race_with_nothing(launch, errors):
    run = launch(COUNT, cores=2)
    assert run.outputs["z"][:11].tolist() == [*np.bincount((X * 8).astype(int)), 511, 512 % 100, 7]
    assert not errors(run)


def test_maths_and_conversions(launch):
    run, a = launch(MATHS), X[:256]
    y, z = (run.outputs[name].reshape(256, 16).T for name in "yz")
    wide = (9 * a).astype(float)
    close = [np.exp(a), np.tanh(a), a, a, np.sin(np.pi * wide), np.i0(wide), np.sin(a), np.cos(a)]
    np.testing.assert_allclose(y[:8], close, rtol=2e-6)
    large = (a - np.float32(0.5)) * np.float32(2e5)
    halves = np.arange(0x7C01, dtype=np.uint16).view(np.float16).astype(np.float32)
    halves = np.concatenate([-halves[::-1], halves])
    down, up = halves[np.searchsorted(halves, large, "right") - 1], halves[np.searchsorted(halves, large)]
    assert np.array_equal(y[8:11], [down, up, np.where(large < 0, up, down)])
    np.testing.assert_allclose(
        y[11:], [2 * a.astype(np.float16).astype(float) + 3, a**-0.5, a, a**0, a], 2e-7
    )
    number = np.arange(256) * 1000003
    assert np.array_equal(z[:3], [number // 7, np.floor(large), np.where(large < 0, -(2**31), 2**31 - 1)])
    assert z[3].tolist() == [32 - each.bit_length() for each in number.tolist()] and z[4, 0] == 0x01040700


@pytest.mark.parametrize(
    ("which", "options", "kind", "mark"),
    [
        (10, {}, "out-of-bounds", "outside"),
        (11, {"cores": 2}, "race", "race"),
        (12, {}, "out-of-bounds", "stray"),
        (13, {}, "misuse", "refused"),
        (14, {"step": 9}, "misuse", "launch"),
        (15, {"limits": npuscope.Limits(scalar_steps=100_000)}, "deadlock", "endless"),
        (16, {}, "deadlock", "spins"),
    ],
)
def test_a_threads_fault_is_found_at_its_line(launch, errors, which, options, kind, mark):
    assert errors(launch(which, **options)) == [(kind, mark)]


def test_an_output_that_threads_write_in_part(launch):
    assert "3,840 elements of y are never written" in launch(14).findings["message"].iloc[0]


def test_fresh_memory_is_zero_but_counts_as_junk_until_main_fills_it(load):
    text = """#include "acl/acl.h"
__global__ void count(int* cleared, int* fresh) { asc_atomic_add(cleared, 1), asc_atomic_add(fresh, 1); }
int main() {
    int *a, *b;
    for (int** each : {&a, &b}) aclrtMalloc((void**)each, 4, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(a, 4, 0, 4);
    count<<<1, 8, 0, nullptr>>>(a, b);
    return *b - 8;
}"""
    (message,) = load(text).launch(chip="950pr").findings["message"]
    assert message.startswith("Threads read fresh,")


def test_a_pure_simt_kernel(load, each_compiler):
    run = load(PURE + MAIN).launch(chip="950pr")
    expected = [100 * y + 10 * x + 7 - thread for y in range(2) for x in range(3) for thread in range(8)]
    assert run.outputs["out"].tolist() == expected and run.findings.empty
    with pytest.raises(npuscope.SourceError, match="pure SIMT kernel"):
        load(PURE).launch(np.zeros(48, np.int32), chip="950pr")
