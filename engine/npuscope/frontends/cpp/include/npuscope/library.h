// Huawei's high-level calls. The results are those of its reference; the instructions are our own choice.
// machine/decode/library.py says what each leaves in its scratch.
#pragma once

#include "npuscope/library_steps.h"

// A call with and without its scratch tensor.
#define NPUSCOPE_OPTIONAL_SCRATCH(Name, templates, before, after, ...)                        \
    template <NPUSCOPE_LIST templates>                                                        \
    void Name(NPUSCOPE_LIST before, NPUSCOPE_LIST after) {                                    \
        npuscope::Scratch scratch;                                                            \
        __VA_ARGS__;                                                                          \
    }                                                                                         \
    template <NPUSCOPE_LIST templates>                                                        \
    void Name(NPUSCOPE_LIST before, const LocalTensor<uint8_t>& given, NPUSCOPE_LIST after) { \
        npuscope::Scratch scratch(given);                                                     \
        __VA_ARGS__;                                                                          \
    }
#define NPUSCOPE_DST_SRC const LocalTensor<T>&dst, const LocalTensor<T>&src
// Without a count, a call covers the whole of its source.
#define NPUSCOPE_COUNT(whole) (count == INT64_MIN ? int64_t(whole.GetSize()) : count)

// Where `isReuseSource` has no name below, Huawei's call ignores it too.
namespace AscendC {

// Gelu's two switches choose among approximations of the one result.
#define NPUSCOPE_DEFINE(Name, OP)                                                                       \
    NPUSCOPE_OPTIONAL_SCRATCH(                                                                          \
        Name, (typename T, bool isReuseSource = false, bool = false), (NPUSCOPE_DST_SRC),               \
        (int64_t count = INT64_MIN),                                                                    \
        scratch.issue(NPUSCOPE_RECORD(T, OP).on(dst.address, src.address).counted(NPUSCOPE_COUNT(src)), \
                      isReuseSource))
NPUSCOPE_MATH(NPUSCOPE_DEFINE)
NPUSCOPE_DEFINE(Log, LN)
#undef NPUSCOPE_DEFINE

#define NPUSCOPE_DEFINE(Name, OP)                                                                           \
    NPUSCOPE_OPTIONAL_SCRATCH(Name, (typename T, bool = false, typename A, typename B),                     \
                              (const LocalTensor<T>& dst, const A& a, const B& b),                          \
                              (int64_t count = INT64_MIN),                                                  \
                              scratch.issue(npuscope::function_of_two<T>(npuscope::Op::OP, dst.address, a, b)        \
                                                .counted(NPUSCOPE_COUNT(npuscope::tensor_among<T>(a, b)))))
NPUSCOPE_DEFINE(Power, POWER)
NPUSCOPE_DEFINE(Fmod, FMOD)
NPUSCOPE_DEFINE(Hypot, HYPOT)
#undef NPUSCOPE_DEFINE

NPUSCOPE_OPTIONAL_SCRATCH(
    Xor, (typename T, bool = false), (NPUSCOPE_DST_SRC, const LocalTensor<T>& other),
    (int64_t count = INT64_MIN),
    auto op = npuscope::ON_A2 || sizeof(T) == 2 ? npuscope::Op::COMPOSED_XOR : npuscope::Op::XOR;
    auto record = npuscope::function_of_two<T>(op, dst.address, src, other).counted(NPUSCOPE_COUNT(src));
    (op == npuscope::Op::XOR ? scratch.first(0) : scratch).issue(record))

// As on the chip, these leave their scratch alone.
NPUSCOPE_OPTIONAL_SCRATCH(ClampMax, (typename T, bool = false), (NPUSCOPE_DST_SRC),
                          (npuscope::Same<T> limit, int64_t count), Mins(dst, src, limit, count))
NPUSCOPE_OPTIONAL_SCRATCH(ClampMin, (typename T, bool = false), (NPUSCOPE_DST_SRC),
                          (npuscope::Same<T> limit, int64_t count), Maxs(dst, src, limit, count))

template <typename T, bool = false>
void Swish(NPUSCOPE_DST_SRC, int64_t count, npuscope::Same<T> beta) {
    npuscope::Composite composite;
    npuscope::swish(dst, src, count, beta);
}

// The second source goes through the activation.
NPUSCOPE_OPTIONAL_SCRATCH(SwiGLU, (typename T, bool = false),
                          (NPUSCOPE_DST_SRC, const LocalTensor<T>& gate, float beta),
                          (int64_t count = INT64_MIN), npuscope::Composite composite;
                          count = NPUSCOPE_COUNT(src); npuscope::swish(dst, gate, count, T(beta));
                          npuscope::gate(dst, src, count, scratch))
NPUSCOPE_OPTIONAL_SCRATCH(GeGLU, (typename T, bool = false), (NPUSCOPE_DST_SRC, const LocalTensor<T>& gate),
                          (int64_t count = INT64_MIN), npuscope::Composite composite;
                          count = NPUSCOPE_COUNT(src);
                          NPUSCOPE_RECORD(T, GELU).on(dst.address, gate.address).counted(count).issue();
                          pipe_barrier(PIPE_V); npuscope::gate(dst, src, count, scratch))

template <typename T, typename U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, npuscope::Same<U> scale,
          const LocalTensor<uint8_t>& scratch, int64_t count) {
    auto record = NPUSCOPE_RECORD(T, AXPY).template reading<U>().on(dst.address, src.address).scalar(scale);
    npuscope::Scratch(scratch).issue(record.counted(count));
}

// With no terms it is the plain instruction. More terms of the series only come nearer to the one result.
template <typename T, uint8_t terms, bool isReuseSource = false>
void Exp(NPUSCOPE_DST_SRC, const LocalTensor<uint8_t>& scratch, int64_t count) {
    auto record = NPUSCOPE_RECORD(T, EXP).on(dst.address, src.address).counted(count);
    if (terms) npuscope::Scratch(scratch).issue(record, isReuseSource);
    else record.issue();
}

// Past its first block, the A2 writes whole blocks.
template <typename T>
void ArithProgression(const LocalTensor<T>& dst, npuscope::Same<T> first, npuscope::Same<T> step,
                      int64_t count) {
    npuscope::Composite composite;
    int64_t bytes = npuscope::bytes_of<T>(count);
    if (npuscope::ON_A2 && bytes > npuscope::BLOCK)
        count = npuscope::elements_in<T>(npuscope::whole_blocks(bytes));
    CreateVecIndex(dst, 0, count), PipeBarrier<PIPE_V>();
    Muls(dst, dst, step, count), PipeBarrier<PIPE_V>();
    Adds(dst, dst, first, count), PipeBarrier<PIPE_V>();
}
template <typename T>
void Arange(const LocalTensor<T>& dst, npuscope::Same<T> first, npuscope::Same<T> step, int64_t count) {
    ArithProgression(dst, first, step, count);
}

#define NPUSCOPE_DEFINE(Name)                                                               \
    template <typename T, int32_t rank, int32_t axis, bool = false>                         \
    void Name(NPUSCOPE_DST_SRC, const uint32_t* to, const uint32_t* from) {                 \
        npuscope::broadcast<T, rank, axis>(dst, src, to, from, {});                         \
    }                                                                                       \
    template <typename T, int32_t rank, int32_t axis, bool = false>                         \
    void Name(NPUSCOPE_DST_SRC, const uint32_t* to, const uint32_t* from,                   \
              const LocalTensor<uint8_t>& scratch) {                                        \
        npuscope::broadcast<T, rank, axis>(dst, src, to, from, npuscope::Scratch(scratch)); \
    }
NPUSCOPE_DEFINE(Broadcast)
NPUSCOPE_DEFINE(BroadCast)
#undef NPUSCOPE_DEFINE

NPUSCOPE_OPTIONAL_SCRATCH(AscendQuant, (typename T, bool = false),
                          (const LocalTensor<int8_t>& dst, const LocalTensor<T>& src),
                          (float scale, float offset, int64_t count = INT64_MIN),
                          npuscope::quantise(dst, src, scale, offset, NPUSCOPE_COUNT(src), scratch))

// It goes through the free UB, and leaves it to the caller to wait for MTE3.
template <typename T>
void InitGlobalMemory(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value) {
    npuscope::Composite composite;
    const npuscope::CoreState& core = *npuscope_core();
    int64_t room = core.ub_usable_bytes - core.ub_top, most = 255 * npuscope::REPEAT;
    int64_t chunk = npuscope::elements_in<T>(room < most ? room : most);
    if (chunk <= 0)
        npuscope_trap("ub-overflow",
                      NPUSCOPE_TR("No UB is left to fill GM from. Do it before InitBuffer."));
    chunk = count < chunk ? count : chunk;
    LocalTensor<T> filled(TPosition::VECCALC, core.ub_top, chunk);
    Duplicate(filled, value, chunk);
    npuscope::flag_pair<HardEvent::V_MTE3>();
    for (int64_t done = 0; done < count; done += chunk) {
        int64_t bytes = npuscope::bytes_of<T>(count - done < chunk ? count - done : chunk);
        DataCopyPad(dst[done], filled, DataCopyExtParams(1, bytes, 0, 0, 0));
    }
    PipeBarrier<PIPE_MTE3>();
}
template <typename T>
void Fill(const GlobalTensor<T>& dst, int64_t count, npuscope::Same<T> value) {
    InitGlobalMemory(dst, count, value);
}

}  // namespace AscendC

#include "npuscope/library_reductions.h"

#undef NPUSCOPE_COUNT
#undef NPUSCOPE_DST_SRC
#undef NPUSCOPE_OPTIONAL_SCRATCH
