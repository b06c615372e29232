"""What each core keeps for itself: variables, buffers, queues and its view of GM."""

import numpy as np
import pytest

import npuscope

PROLOGUE = """
__BLOCK_LOCAL__ __inline__ int32_t number = 10, others[2];
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, int which) {
    GlobalTensor<int32_t> in, out;
    in.SetGlobalBuffer((__gm__ int32_t*)x, 64);
    out.SetGlobalBuffer((__gm__ int32_t*)y);
    int core = GetBlockIdx();
    auto drain = [] { PipeBarrier<PIPE_ALL>(); };
"""


def launch(kernel, which=0, cores=1):
    try:
        return kernel.launch(np.arange(64, dtype=np.int32), np.zeros(64, np.int32), which=which, cores=cores)
    except npuscope.KernelFault as fault:
        return fault.run


def test_each_core_has_its_own_block_local_variables(load, each_compiler):
    kernel = load(PROLOGUE + """
    static __BLOCK_LOCAL__ int32_t inner = 100;
    number += core, others[1] += 2 * core, inner += 3 * core;
    SyncAll();
    out.SetValue(16 * core, number + others[1] + inner);
}""")  # fmt: skip
    for _ in range(2):
        assert launch(kernel, cores=4).outputs["y"][::16].tolist() == [110, 116, 122, 128]


BUFFERS = PROLOGUE + """
    if (which == 0) SetAtomicAdd<int32_t>();
    {
        TPipe pipe;
        TQue<TPosition::VECIN, 0> queue;
        TQue<TPosition::VECIN, 1> ordinary;
        TBuf<> firstBuf, secondBuf;
        pipe.InitBuffer(queue, 2, 32);
        pipe.InitBuffer(ordinary, 1, 32);
        pipe.InitBuffer(firstBuf, 32);
        pipe.InitBuffer(secondBuf, 32);
        LocalTensor<int32_t> a, b, first = firstBuf.Get<int32_t>(), second = secondBuf.Get<int32_t>();
        queue.AllocTensor(a), queue.AllocTensor(b);
        DataCopy(a, in[24], 8), DataCopy(b, in[8], 8);
        queue.EnQue(a);
        if (which != 1) queue.EnQue(b);
        queue.DeQue(b);  // never enqueued
        queue.DeQue(a);
        Sub(first, a, b, 8);
        queue.FreeTensor(a), queue.FreeTensor(b);
        if (which == 2) Duplicate(first[8], 1, 8);  // next
        if (which == 3) second.SetValue(-1, 1);  // before
        LocalTensor<int32_t> tagged = ordinary.AllocTensor<int32_t>();
        tagged[2].SetUserTag(7);
        ordinary.EnQue(tagged);
        int tag = ordinary.DeQue<int32_t>().GetUserTag();
        ordinary.FreeTensor(tagged);
        int busy = pipe.FetchEventID(HardEvent::V_MTE2);
        ordinary.FreeAllEvent();
        int idle = pipe.FetchEventID(HardEvent::V_MTE2);
        int facts[] = {tag, first.GetUserTag(), busy, idle, int(in[8].GetSize())};
        for (int i = 0; i < 5; ++i) out.SetValue(16 + i, facts[i]);
    }
    // The pipe's destructor has drained every pipe.
    LocalTensor<int32_t> result(TPosition::VECCALC, 96, 8);
    DataCopy(out, result, 8);
    drain();
    DataCopy(out, result, 8);
}"""  # fmt: skip


def test_queues_tags_and_the_life_of_a_pipe(load):
    run = launch(load(BUFFERS))
    assert all("never written" in message for message in run.findings.message)
    assert run.outputs["y"][:8].tolist() == [16] * 8
    assert run.outputs["y"][16:21].tolist() == [7, -1, 3, 2, 64]


@pytest.mark.parametrize(
    ("which", "error", "words"),
    [
        (1, ("deadlock", "never enqueued"), "not in the queue"),
        (2, ("out-of-bounds", "next"), "from byte 32 of firstBuf, which has 32 B. That is in secondBuf"),
        (3, ("out-of-bounds", "before"), "4 B before the start of secondBuf"),
    ],
)
def test_a_tensor_is_held_to_its_own_buffer(load, errors, which, error, words):
    run = launch(load(BUFFERS), which)
    assert errors(run) == [error] and words in run.findings.message[0]


POLLS = PROLOGUE + """
    __gm__ int32_t* flag = out.GetPhyAddr();
    if (which == 0) {
        for (int spins = 0; ReadGmByPassDCache(flag) != 1; ++spins) number += spins;  // unanswered
    } else if (core == which - 1) {
        WriteGmByPassDCache(flag + 1, 42);
        WriteGmByPassDCache(flag, 1);
    } else {
        printf("waiting\\n");
        while (ReadGmByPassDCache(flag) != 1) {}
        WriteGmByPassDCache(flag + 2, ReadGmByPassDCache(flag + 1));
    }
}"""  # fmt: skip


@pytest.mark.parametrize("writer", [0, 1])
def test_a_poll_is_sound_whichever_core_comes_first(load, writer):
    run = launch(load(POLLS), writer + 1, cores=2)
    assert run.outputs["y"][:3].tolist() == [1, 42, 42] and "race" not in set(run.findings.kind)
    assert run.printed == "waiting\n" and len(run.trace.handoffs)


def test_a_poll_that_nothing_answers_is_a_deadlock(load, errors):
    run = launch(load(POLLS), cores=48)
    assert errors(run) == [("deadlock", "unanswered")]
    assert "never ends" in run.findings.message[0] and len(run.trace) < 200


def test_a_mixed_kernel_runs_while_its_cube_side_is_idle(load):
    y = np.zeros(32, np.int32)
    load("""
        __global__ __mix__(1, 1) void k(int32_t* y) {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
            SyncAll<false>();
            if ASCEND_IS_AIC return;
            WriteGmByPassDCache<int32_t>(y + 16 * GetBlockIdx(), GetBlockNum() + GetBlockIdx());
        }""").launch(y, cores=2)
    assert y[::16].tolist() == [2, 3]
