// Huawei's high-level calls. The results are those of its reference; the instructions are our own choice.
// None of them touches the scratch tensor that it may be given.
#pragma once

#include "npuscope/copies.h"
#include "npuscope/crosslane.h"

namespace npuscope {

// While one lives, calls are marked as parts of a library call, whose time is an estimate.
struct Composite {
    int64_t before = npuscope_core()->options;
    Composite() { npuscope_core()->options |= int64_t(Option::LIBRARY); }
    ~Composite() { npuscope_core()->options = before; }
};

template <typename T>
Record of_two(Site at, Op op, int64_t dst, const AscendC::LocalTensor<T>& a,
              const AscendC::LocalTensor<T>& b) {
    return typed<T>(at, op).on(dst, a.address, b.address);
}
template <typename T>
Record of_two(Site at, Op op, int64_t dst, const AscendC::LocalTensor<T>& a, Same<T> b) {
    return typed<T>(at, op).on(dst, a.address).scalar(b).in_mode(Operands::TENSOR_SCALAR);
}
template <typename T>
Record of_two(Site at, Op op, int64_t dst, Same<T> a, const AscendC::LocalTensor<T>& b) {
    return typed<T>(at, op).on(dst, b.address).scalar(a).in_mode(Operands::SCALAR_TENSOR);
}

template <typename T>
void broadcast(Site at, int64_t dst, int64_t src, int64_t rows, int64_t times, int64_t length) {
    Record record = typed<T>(at, Op::BROADCAST).on(dst, src);
    record.bursts = rows, record.repeats = times, record.length = length;
    record.issue();
}

}  // namespace npuscope

// A call with and without its scratch tensor.
#define NPUSCOPE_OPTIONAL_SCRATCH(Name, templates, before, after, ...)                                 \
    template <NPUSCOPE_LIST templates>                                                                 \
    void Name(NPUSCOPE_LIST before, NPUSCOPE_LIST after, NPUSCOPE_HERE) {                              \
        __VA_ARGS__;                                                                                   \
    }                                                                                                  \
    template <NPUSCOPE_LIST templates>                                                                 \
    void Name(NPUSCOPE_LIST before, const LocalTensor<uint8_t>&, NPUSCOPE_LIST after, NPUSCOPE_HERE) { \
        __VA_ARGS__;                                                                                   \
    }
#define NPUSCOPE_DST_SRC const LocalTensor<T>&dst, const LocalTensor<T>&src
// Without a count, a call covers the whole of its source.
#define NPUSCOPE_COUNT(whole) (count == INT64_MIN ? int64_t(whole.GetSize()) : count)

namespace AscendC {

#define NPUSCOPE_DEFINE(Name, OP)                                                                        \
    NPUSCOPE_OPTIONAL_SCRATCH(                                                                           \
        Name, (typename T, bool = false, bool = false), (NPUSCOPE_DST_SRC), (int64_t count = INT64_MIN), \
        NPUSCOPE_RECORD(T, OP).on(dst.address, src.address).counted(NPUSCOPE_COUNT(src)).issue())
NPUSCOPE_MATH(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Log, LN)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                         \
    NPUSCOPE_OPTIONAL_SCRATCH(                                                            \
        Name, (typename T, bool = false, typename A, typename B),                         \
        (const LocalTensor<T>& dst, const A& a, const B& b), (int64_t count = INT64_MIN), \
        npuscope::of_two<T>(at, npuscope::Op::OP, dst.address, a, b).counted(NPUSCOPE_COUNT(dst)).issue())
NPUSCOPE_DEFINE(Power, POWER)
NPUSCOPE_DEFINE(Fmod, FMOD)
NPUSCOPE_DEFINE(Hypot, HYPOT)
#undef NPUSCOPE_DEFINE

template <typename T, bool = false>
void Xor(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
         int64_t count = INT64_MIN, NPUSCOPE_HERE) {
    npuscope::Op op = __NPU_ARCH__ == 2201 ? npuscope::Op::COMPOSED_XOR : npuscope::Op::XOR;
    npuscope::of_two<T>(at, op, dst.address, a, b).counted(NPUSCOPE_COUNT(a)).issue();
}
template <typename T, bool = false>
void Xor(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b,
         const LocalTensor<uint8_t>&, int64_t count = INT64_MIN, NPUSCOPE_HERE) {
    Xor(dst, a, b, count, at);
}

NPUSCOPE_OPTIONAL_SCRATCH(ClampMax, (typename T, bool = false), (NPUSCOPE_DST_SRC),
                          (npuscope::Same<T> limit, int64_t count), Mins(dst, src, limit, count, at))
NPUSCOPE_OPTIONAL_SCRATCH(ClampMin, (typename T, bool = false), (NPUSCOPE_DST_SRC),
                          (npuscope::Same<T> limit, int64_t count), Maxs(dst, src, limit, count, at))

template <typename T, bool = false>
void Swish(NPUSCOPE_DST_SRC, int64_t count, npuscope::Same<T> beta, NPUSCOPE_HERE) {
    npuscope::Composite composite;
    Muls(dst, src, -beta, count, at), PipeBarrier<PIPE_V>(at);
    Exp(dst, dst, count, at), PipeBarrier<PIPE_V>(at);
    Adds(dst, dst, 1, count, at), PipeBarrier<PIPE_V>(at);
    Div(dst, src, dst, count, at);
}

// The gate, `b`, goes through the activation.
template <typename T, bool = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, float beta,
            int64_t count = INT64_MIN, NPUSCOPE_HERE) {
    npuscope::Composite composite;
    Swish(dst, b, NPUSCOPE_COUNT(a), beta, at), PipeBarrier<PIPE_V>(at);
    Mul(dst, dst, a, NPUSCOPE_COUNT(a), at);
}
template <typename T, bool = false>
void SwiGLU(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, float beta,
            const LocalTensor<uint8_t>&, int64_t count = INT64_MIN, NPUSCOPE_HERE) {
    SwiGLU(dst, a, b, beta, count, at);
}
NPUSCOPE_OPTIONAL_SCRATCH(GeGLU, (typename T, bool = false), (NPUSCOPE_DST_SRC, const LocalTensor<T>& gate),
                          (int64_t count = INT64_MIN), Gelu(dst, gate, NPUSCOPE_COUNT(src), at),
                          PipeBarrier<PIPE_V>(at), Mul(dst, dst, src, NPUSCOPE_COUNT(src), at))

template <typename T, typename U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Same<U> scale,
          const LocalTensor<uint8_t>&, int64_t count, NPUSCOPE_HERE) {
    Axpy(dst, src, scale, count, at);
}
template <typename T, uint8_t terms, bool = false>
void Exp(NPUSCOPE_DST_SRC, const LocalTensor<uint8_t>&, int64_t count, NPUSCOPE_HERE) {
    Exp(dst, src, count, at);
}

#define NPUSCOPE_DEFINE(Name, First)                                                                      \
    template <typename T>                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, int64_t count, \
              NPUSCOPE_HERE) {                                                                            \
        npuscope::Composite composite;                                                                    \
        First(dst, a, b, count, at), PipeBarrier<PIPE_V>(at), Maxs(dst, dst, 0, count, at);               \
    }
NPUSCOPE_DEFINE(AddRelu, Add)
NPUSCOPE_DEFINE(SubRelu, Sub)
NPUSCOPE_DEFINE(FusedMulAddRelu, FusedMulAdd)
#undef NPUSCOPE_DEFINE

template <typename T>
void ArithProgression(const LocalTensor<T>& dst, npuscope::Same<T> first, npuscope::Same<T> step,
                      int64_t count, NPUSCOPE_HERE) {
    npuscope::Composite composite;
    CreateVecIndex(dst, 0, count, at), PipeBarrier<PIPE_V>(at);
    Muls(dst, dst, step, count, at), PipeBarrier<PIPE_V>(at);
    Adds(dst, dst, first, count, at), PipeBarrier<PIPE_V>(at);
}
template <typename T>
void Arange(const LocalTensor<T>& dst, npuscope::Same<T> first, npuscope::Same<T> step, int64_t count,
            NPUSCOPE_HERE) {
    ArithProgression(dst, first, step, count, at);
}

template <typename T, int32_t rank, int32_t axis, bool = false>
void Broadcast(NPUSCOPE_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape, NPUSCOPE_HERE) {
    int64_t rows = 1, length = 1;
    for (int32_t each = 0; each < rank; ++each) {
        if (srcShape[each] != dstShape[each] && (each != axis || srcShape[each] != 1)) {
            // A single element fills any shape.
            if (rank == 2 && srcShape[0] * srcShape[1] == 1) {
                return npuscope::broadcast<T>(at, dst.address, src.address, 1, dstShape[0] * dstShape[1], 1);
            }
            npuscope_trap(at.line, "misuse",
                          "The shapes of a Broadcast may differ only on its axis, where the source has 1.");
        }
        (each < axis ? rows : length) *= srcShape[each];
    }
    int64_t times = srcShape[axis] == 1 ? dstShape[axis] : 1;
    npuscope::broadcast<T>(at, dst.address, src.address, rows, times, length);
}
template <typename T, int32_t rank, int32_t axis, bool = false>
void Broadcast(NPUSCOPE_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape,
               const LocalTensor<uint8_t>&, NPUSCOPE_HERE) {
    Broadcast<T, rank, axis>(dst, src, dstShape, srcShape, at);
}
template <typename T, int32_t rank, int32_t axis, bool = false>
void BroadCast(NPUSCOPE_DST_SRC, const uint32_t* dstShape, const uint32_t* srcShape,
               const LocalTensor<uint8_t>& = {}, NPUSCOPE_HERE) {
    Broadcast<T, rank, axis>(dst, src, dstShape, srcShape, at);
}

// It goes through the free UB, and leaves it to the caller to wait for MTE3.
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value, NPUSCOPE_HERE) {
    npuscope::Composite composite;
    const npuscope::CoreState& core = *npuscope_core();
    int64_t room = core.ub_usable_bytes - core.ub_top, most = 255 * npuscope::REPEAT;
    int64_t chunk = npuscope::elements_in<T>(room < most ? room : most);
    if (chunk <= 0)
        npuscope_trap(at.line, "ub-overflow", "No UB is left to fill GM from. Do it before InitBuffer.");
    chunk = count < chunk ? count : chunk;
    LocalTensor<T> filled(TPosition::VECCALC, core.ub_top, chunk, at);
    Duplicate(filled, value, chunk, at);
    npuscope::flag_pair<HardEvent::V_MTE3>(at);
    for (int64_t done = 0; done < count; done += chunk) {
        int64_t bytes = npuscope::bytes_of<T>(count - done < chunk ? count - done : chunk);
        DataCopyPad(dst[done], filled, DataCopyExtParams(1, bytes, 0, 0, 0), at);
    }
    PipeBarrier<PIPE_MTE3>(at);
}
template <typename T>
void Fill(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value, NPUSCOPE_HERE) {
    InitGlobalMemory(dst, count, value, at);
}
template <typename T>
void InitOutput(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value = 0, NPUSCOPE_HERE) {
    InitGlobalMemory(dst, count, value, at);
}

}  // namespace AscendC

#include "npuscope/library_reductions.h"
#include "npuscope/library_sorting.h"

#undef NPUSCOPE_COUNT
#undef NPUSCOPE_DST_SRC
#undef NPUSCOPE_OPTIONAL_SCRATCH
