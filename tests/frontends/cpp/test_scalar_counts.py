import numpy as np

from npuscope.machine.isa import Op

PASSES = 64
LOOP = 3
"""A step, a compare and a branch."""

# Each is the body of a loop over `i`, with the integer and floating-point operations of a pass.
BODIES = {
    "arithmetic": ("sum = sum * 0.5f + static_cast<float>(i / (WIDTH * 3));", 1, 3),
    "constants fold": ("int twice = 2 * WIDTH; twice += Shifted(3); total ^= i + twice * 4;", 2, 0),
    "invariants leave": ("total ^= i + (count * state.scale + count / 3);", 2, 0),
    "repeats are shared": ("total ^= (total / count) | Shifted(total / count);", 4, 0),
    "unused results go": ("int unused = i * count; total ^= i;", 1, 0),
    "a half operation": ("narrow = narrow * narrow + factor;", 0, 2),
    "a half comparison": ("narrow = narrow * factor; total += narrow < factor;", 1, 2),
    "a call is opaque": ("Adds(tile, tile, 1.0f, 64);", 0, 0),
    "its arguments are not": ("Adds(tile[total & 8], tile, 1.0f, (i & 7) + 1); total ^= i;", 5, 0),
    "an element's index": ("total ^= int(tile.GetValue(i & 7));", 3, 1),
    "a field of an argument": ("copy.blockLen = (i & 7) + 1; DataCopyPad(gm, tile, copy);", 2, 0),
    "a call leaves members": ("tile = state.buffer.Get<float>(); total ^= i + state.scale * count;", 2, 0),
    "only the arm taken": ("if (total == -7) { Adds(tile, tile, sum * i, 8); } total ^= i;", 3, 0),
    "a typedef for void": ("Mix<int>(total, i);", 1, 0),
    "a switch": ("switch (i & 1) { case 0: total ^= i; break; default: total += i; }", 4, 0),
    "a table of constants": ("total ^= i + SIZES[1] * SIZES[2];", 2, 0),
    "recursion": ("total ^= Depth(2);", 1 + 3 * 2 + 2 * 2, 0),
}

CASES = "\n".join(
    f"for (int i = 0; i < count; ++i) {{ {body} }} y[1] = total + sum + narrow; PipeBarrier<PIPE_ALL>();"
    for body, _, _ in BODIES.values()
)
KERNEL = f"""
constexpr int WIDTH = 8;
__aicore__ int Shifted(int value) {{ return value << 2; }}
__aicore__ int Depth(int left) {{ if (left == 0) return 1; return Depth(left - 1) * 5; }}
template <typename T> __aicore__ std::enable_if_t<sizeof(T) == 4> Mix(T& all, T one) {{ all ^= one; }}
constexpr int SIZES[] = {{3, 5, 7}};
struct State {{ TPipe pipe; TBuf<> buffer; int scale; }};
__global__ void k(float* y, int count, half factor) {{
    State state;
    state.scale = count + 5;
    state.pipe.InitBuffer(state.buffer, 1024);
    LocalTensor<float> tile = state.buffer.Get<float>();
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer(y);
    DataCopyExtParams copy;
    float sum = factor;
    half narrow = factor;
    int total = count;
    {CASES}
}}"""


def test_scalar_work_is_that_of_optimised_code(load, each_compiler):
    kernel = load(KERNEL)

    def work(count):
        trace = kernel.launch(np.zeros(64, np.float32), count, 0.5).trace
        ends = np.flatnonzero(trace.forms["op"][trace.form] == Op.PIPE_BARRIER)
        totals = np.cumsum([trace.scalar_ops, trace.float_ops], axis=1, dtype=int)[:, ends]
        return np.diff(totals, prepend=0).T

    found = dict(zip(BODIES, ((work(2 * PASSES) - work(PASSES)) / PASSES).tolist(), strict=True))
    assert found == {name: [LOOP + integers, floats] for name, (_, integers, floats) in BODIES.items()}


def test_a_vector_functions_loop_is_no_scalar_work(load):
    kernel = load("""
        __global__ void k(int passes) {
            LocalTensor<float> tile(TPosition::VECCALC, 0, 4096);
            auto* first = (__ubuf__ float*)tile.GetPhyAddr();
            __VEC_SCOPE__ {
                Reg::RegTensor<float> ones;
                Reg::MaskReg all = Reg::CreateMask<float>();
                Reg::Duplicate(ones, 1.0f, all);
                for (uint16_t i = 0; i < passes; ++i) Reg::StoreAlign(first + (i ^ 1) * 64, ones, all);
            }
        }""")
    few, many = (kernel.launch(passes, chip="950pr") for passes in (2, 60))
    assert few.trace.scalar_ops.sum() == many.trace.scalar_ops.sum()
    assert many.time_us > few.time_us
