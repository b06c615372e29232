// What the library's calls are built from: their scratch, and the steps that several share.
#pragma once

#include "npuscope/crosslane.h"
#include "npuscope/pipe.h"

namespace npuscope {

// While one lives, calls are marked as parts of a library call, whose time is an estimate.
struct Composite {
    int64_t before = npuscope_core()->options;
    Composite() { npuscope_core()->options |= int64_t(Option::LIBRARY); }
    ~Composite() { npuscope_core()->options = before; }
};

// The tensor that a call is given for its temporaries, or else the UB that no buffer has taken.
struct Scratch {
    int64_t address = npuscope_core()->ub_top, bytes = 1 << 20;
    bool is_free = true;
    LocalTensor<uint8_t> tensor;
    Scratch() {}
    explicit Scratch(const LocalTensor<uint8_t>& given)
        : address(given.address), bytes(given.GetSize()), is_free(false), tensor(given) {}

    // For a call that is made of basic instructions: as much as Huawei's would write.
    Scratch first(int64_t written) const {
        Scratch part = *this;
        part.bytes = written < bytes ? written : bytes;
        return part;
    }
    // For instructions of our own to work in. Of the free UB it takes `elements`.
    template <typename T>
    LocalTensor<T> as(int64_t elements) const {
        if (!is_free) return tensor.template ReinterpretCast<T>();
        const CoreState& core = *npuscope_core();
        if (core.ub_top + bytes_of<T>(elements) > core.ub_usable_bytes) {
            npuscope_trap("ub-overflow",
                          NPUSCOPE_TR("Too little UB is free for this call's scratch. Give it a tensor."));
        }
        return {AscendC::TPosition::VECCALC, core.ub_top, elements};
    }

    void issue(Record record, bool reuses_source = false) const {
        record.src2 = address, record.dst_gap = bytes;
        record.with(Option::SCRATCH)
            .with(Option::FREE_UB, is_free)
            .with(Option::REUSE_SOURCE, reuses_source)
            .issue();
    }
};

template <typename T>
Record function_of_two(Op op, int64_t dst, const LocalTensor<T>& a, const LocalTensor<T>& b) {
    return typed<T>(op).on(dst, a.address, b.address);
}
template <typename T>
Record function_of_two(Op op, int64_t dst, const LocalTensor<T>& a, Same<T> b) {
    return typed<T>(op).on(dst, a.address).scalar(b).in_mode(Operands::TENSOR_SCALAR);
}
template <typename T>
Record function_of_two(Op op, int64_t dst, Same<T> a, const LocalTensor<T>& b) {
    return typed<T>(op).on(dst, b.address).scalar(a).in_mode(Operands::SCALAR_TENSOR);
}

template <typename T, typename A, typename B>
const auto& tensor_among(const A& a, const B& b) {
    if constexpr (std::is_convertible_v<A, LocalTensor<T>>) return a;
    else return b;
}

// In float16, as much at a time as the scratch holds.
template <typename T>
void quantise(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src, float scale, float offset,
              int64_t count, Scratch scratch) {
    Composite composite;
    auto halves = scratch.as<half>(1024);
    int64_t chunk = halves.GetSize() / BLOCK * BLOCK;
    if (chunk == 0)
        npuscope_trap("misuse", NPUSCOPE_TR("AscendQuant needs at least 64 bytes of scratch."));
    for (int64_t start = 0; start < count; start += chunk) {
        int64_t length = count - start < chunk ? count - start : chunk;
        if constexpr (std::is_same_v<T, half>) Muls(halves, src[start], scale, length);
        else {
            Cast(halves, src[start], AscendC::RoundMode::CAST_NONE, length), pipe_barrier(PIPE_V);
            Muls(halves, halves, scale, length);
        }
        pipe_barrier(PIPE_V), Adds(halves, halves, offset, length), pipe_barrier(PIPE_V);
        Record record = typed<int8_t>(Op::CAST).reading<half>().on(dst[start].address, halves.address);
        record.in_mode(AscendC::RoundMode::CAST_RINT).counted(length);
        scratch.first(2 * length).issue(record), pipe_barrier(PIPE_V);
    }
}

template <typename T>
void require_apart(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    if (dst.GetPhyAddr() == src.GetPhyAddr()) {
        npuscope_trap("misuse",
                      NPUSCOPE_TR("Swish, SwiGLU and GeGLU need a destination that is not a source."));
    }
}

template <typename T>
void swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, T beta) {
    require_apart(dst, src);
    Muls(dst, src, -beta, count), pipe_barrier(PIPE_V);
    Exp(dst, dst, count), pipe_barrier(PIPE_V);
    Adds(dst, dst, 1, count), pipe_barrier(PIPE_V);
    Div(dst, src, dst, count), pipe_barrier(PIPE_V);
}

// The last step of SwiGLU and GeGLU. The A2 works out their float16 forms in float32, in scratch.
template <typename T>
void gate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count, Scratch scratch) {
    require_apart(dst, src);
    Record record = typed<T>(Op::MUL).on(dst.address, dst.address, src.address).counted(count);
    scratch.first(sizeof(T) == 2 ? 4 * count : 0).issue(record);
}

template <typename T, int32_t rank, int32_t axis>
void broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* to,
               const uint32_t* from, Scratch scratch) {
    static_assert(0 <= axis && axis < rank,
                  NPUSCOPE_TR("The axis of a Broadcast is not one of its shape's."));
    Record record = typed<T>(Op::BROADCAST).on(dst.address, src.address);
    record.bursts = record.length = 1, record.repeats = from[axis] == 1 ? to[axis] : 1;
    for (int32_t each = 0; each < rank; ++each) {
        if (from[each] != to[each] && (each != axis || from[each] != 1)) {
            if (rank != 2 || from[0] * from[1] != 1) {
                npuscope_trap("misuse",
                              NPUSCOPE_TR("The shapes of a Broadcast may differ only on its axis, where the "
                                          "source has 1."));
            }
            // A single element fills any shape.
            record.repeats = to[0] * to[1];
        }
        (each < axis ? record.bursts : record.length) *= from[each];
    }
    // The A2 first spreads each element of a column over a block of scratch.
    bool spreads = ON_A2 && record.bursts > 1 && record.length == 1 && record.repeats > 1;
    scratch.first(spreads ? record.bursts * BLOCK : 0).issue(record);
}

}  // namespace npuscope
