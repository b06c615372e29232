"""Whatever native code does becomes a KernelFault at its last line, and the next launch works."""

import numpy as np
import pytest

from npuscope import KernelFault, Limits
from npuscope.frontends.cpp import dispatch

WAYS = {
    "*(volatile int*)nullptr = 1;": "null pointer",
    "y[1 << 20] = 1;": "byte 4,194,304 of y, which has 32",
    "y[0] = y[1] / y[2];": "divides an integer by zero",
    "while (y[0] == 0) {}": "what it reads stays the same",
    "for (int zero = y[0]; zero == 0;) {}": "more than 1,000,000 scalar operations",
    "for (;;) PipeBarrier<PIPE_ALL>();": "10,000 instructions without ending",
    "for (;;) SetMaskNorm();": "still running after 1 s",
    "spin: goto spin;": "still running after 1 s. If it is not",
    "y[0] = deep(1);": "stack overflowed",
    'ASSERT(y[0] == 1 && "why");': 'The assertion `y[0] == 1 && "why"` failed',
    'ascendc_assert(y[0] > 0, "it was %d", y[0]);': "The assertion `y[0] > 0` failed",
    "assert(y[0] > 1);": "The assertion `y[0] > 1` failed",
    "Trap();": "called Trap",
    "abort();": "aborted",
    "throw 1;": "threw an exception",
    "*(char* volatile*)y = new char[1ull << 33];": "ran out of memory",
    "exit(3);": "ended its process, with the status 3",
    "sleep(100);": "in a call that does not return",
}
LOSE_THE_TRACE = ("exit(3);", "sleep(100);")
FIRST_LINE = 11

KERNEL = f"""
#include <cassert>
#include <cstdlib>
#include <unistd.h>
int deep(int n) {{ volatile char pad[999] = {{}}; return deep(n + 1) + pad[n % 999]; }}
__global__ __aicore__ void k(int* y, int way) {{
    printf("before\\n");
    PipeBarrier<PIPE_MTE2>();
    if (GetBlockIdx() == 1) switch (way) {{
{chr(10).join(f"case {way}: {statement} break;" for way, statement in enumerate(WAYS))}
    }}
}}
"""


@pytest.mark.parametrize("statement", WAYS)
def test_a_fault_has_its_line_and_the_trace_so_far(load, statement, monkeypatch, capsys):
    monkeypatch.setattr(dispatch, "_GRACE_SECONDS", 2)
    kernel, way, y = load(KERNEL), list(WAYS).index(statement), np.zeros(8, np.int32)
    seconds = 1 if "still running" in WAYS[statement] or "sleep" in statement else 60
    steps = 10**6 if "scalar operations" in WAYS[statement] else 10**12
    limits = Limits(scalar_steps=steps, instructions=10_000, seconds=seconds, process_bytes=1 << 30)
    with pytest.raises(KernelFault) as raised:
        kernel.launch(y, way, cores=2, limits=limits)
    fault = raised.value
    assert WAYS[statement] in fault.message
    assert fault.line == (6 if "deep" in statement else FIRST_LINE + way)
    assert fault.run.findings["message"][0] == fault.message
    if statement not in LOSE_THE_TRACE:
        assert fault.run.instructions["op"].tolist()[:3] == ["PipeBarrier", "Exit", "PipeBarrier"]
        assert capsys.readouterr().out.startswith("before\nbefore\n")
    assert not y.any()


def test_a_launch_can_be_abandoned_and_globals_start_afresh(load):
    kernel = load(
        "int calls;\n__global__ void k(int* y, bool spins) { *y = ++calls; while (spins) SetMaskNorm(); }"
    )
    y = np.zeros(1, np.int32)

    def give_up(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kernel.launch(y, True, progress=give_up)
    for _ in range(2):
        y[0] = 0
        run = kernel.launch(y, False)
        assert y[0] == 1
    assert run.instructions["op"].tolist().count("SetValue") == 1


def test_the_machine_sees_what_would_wrap(load):
    run = load("""
        __global__ void k(GM_ADDR x) {
            TPipe pipe;
            TBuf<> scratch;
            pipe.InitBuffer(scratch, 1 << 17);
            DataCopyParams burst;
            burst.blockLen = 65536 + 64;
            DataCopyPad(scratch.Get<uint8_t>(), GlobalTensor<uint8_t>{x}, burst, {});
            Abs(scratch.Get<float>(), scratch.Get<float>(), 64, 257, {});
        }""").launch(np.zeros(1 << 17, np.uint8))
    truncated = run.findings.query("kind == 'truncated'")
    assert dict(zip(truncated["line"], truncated["message"].str[:14], strict=True)) == {
        9: "blockLen 65600",
        10: "repeatTime 257",
    }
    assert run.trace.sites[run.trace.buffers["site"][0]].name == "scratch"
