#include "tileop_common.h"

using namespace TileOp;

__global__ __aicore__ void numbers(const float* x, bfloat16_t* narrow, float* wide, bool* whole, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
        narrow[i] = Fp32ToBf16R(x[i]);
        wide[i] = Bf16ToFp32(narrow[i]);
        whole[i] = IsInteger(x[i]);
    }
}

__global__ __aicore__ void offsets(const unsigned* s, const unsigned* i, unsigned* out) {
    out[0] = CalcLinearOffset(s[1], i[0], i[1]);
    out[1] = CalcLinearOffset(s[1], s[2], i[0], i[1], i[2]);
    out[2] = CalcLinearOffset(s[1], s[2], s[3], i[0], i[1], i[2], i[3]);
    out[3] = CalcLinearOffset(s[1], s[2], s[3], s[4], i[0], i[1], i[2], i[3], i[4]);
}

template <typename T>
__global__ __aicore__ void instructions(T* y) {
    AscendC::LocalTensor<half> lanes(AscendC::TPosition::VECCALC, 0, 128);
    for (unsigned n = 1; n < 128; ++n) {
        SetContinuousMask(n);
        AscendC::Duplicate<half, false>(lanes, 1, AscendC::MASK_PLACEHOLDER, 1, 1, 8);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::GlobalTensor<T> out;
    out.SetGlobalBuffer(y);
    SetAtomicAddition<T>();
    AscendC::DataCopy(out, lanes.template ReinterpretCast<T>(), 32);
    set_atomic_none();
    WAIT_PRE_TASK;
    WAIT_TASK_FIN;
}
