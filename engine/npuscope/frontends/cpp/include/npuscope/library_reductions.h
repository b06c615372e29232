// The library's reductions of each row or each column of a matrix.
#pragma once

namespace AscendC {

struct SumParams {
    uint32_t outter = 1, inner, n;
};
struct MeanParams {
    uint32_t outter = 1, inner, n;
};

// SoftMax reads its shape from the second of these alone.
struct SoftMaxTiling {};
struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

}  // namespace AscendC

namespace npuscope {

template <typename T>
constexpr int64_t repeats_of(int64_t elements) {
    return (bytes_of<T>(elements) + REPEAT - 1) / REPEAT;
}

// Reduces each repeat of `src` into `work`, and so on until one is left. Returns the record of the last step.
template <typename T>
Record reduce_row(Site at, Op op, const LocalTensor<T>& dst, LocalTensor<T> src, const LocalTensor<T>& work,
                  int64_t count) {
    for (;; src = work, count = repeats_of<T>(count)) {
        bool last = repeats_of<T>(count) <= 1;
        Record record = typed<T>(at, op).on((last ? dst : work).address, src.address).counted(count);
        record.in_mode(AscendC::ReduceOrder::ORDER_ONLY_VALUE).with(Option::UNALIGNED, !ON_A2);
        if (last) return record;
        record.issue(), pipe_barrier(PIPE_V, at);
    }
}

// `work(row)` is where a long row's partial results go, and `junk` what the call leaves spoilt.
template <typename T, typename Work>
void reduce_rows(Site at, Op op, const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t rows,
                 int64_t pitch, int64_t columns, Work work, Scratch junk) {
    Composite composite;
    bool is_short = repeats_of<T>(columns) <= 1, together = is_short && bytes_of<T>(pitch) % BLOCK == 0;
    if (together) AscendC::SetMaskNorm(at);
    for (int64_t row = 0, step = together ? 128 : 1; row < rows; row += step) {
        Record record = reduce_row(at, op, dst[row], src[row * pitch], is_short ? src : work(row), columns);
        if (together) {
            record.counted(0).masked(columns, rows - row < step ? rows - row : step);
            record.block_strides(0, 1).repeat_strides(1, bytes_of<T>(pitch) / BLOCK);
        }
        (row + step < rows ? junk.first(0) : junk).issue(record);
        if (!is_short) pipe_barrier(PIPE_V, at);
    }
}

template <typename T>
void sum_rows(Site at, const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t rows, int64_t pitch,
              int64_t columns, Scratch scratch) {
    int64_t partials = repeats_of<T>(columns) > 1 ? repeats_of<T>(columns) : 0;
    auto work = partials ? scratch.as<T>(partials, at) : src;
    reduce_rows(
        at, Op::WHOLE_REDUCE_SUM, dst, src, rows, pitch, columns, [&](int64_t) { return work; },
        scratch.first(bytes_of<T>(partials)));
}

template <typename T, typename Accumulator>
void mean_rows(Site at, const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const AscendC::MeanParams& shape, Scratch scratch) {
    Composite composite;
    if constexpr (sizeof(Accumulator) > sizeof(T)) {
        auto wide = scratch.as<float>(shape.inner + repeats_of<float>(shape.n), at), sum = wide[shape.inner];
        auto mean = wide.ReinterpretCast<T>();
        for (int64_t row = 0; row < shape.outter; ++row) {
            Cast(wide, src[row * shape.inner], AscendC::RoundMode::CAST_NONE, shape.n, at),
                pipe_barrier(PIPE_V, at);
            reduce_row(at, Op::WHOLE_REDUCE_SUM, sum, wide, sum, shape.n).issue(), pipe_barrier(PIPE_V, at);
            Muls(sum, sum, 1.0f / shape.n, 1, at), pipe_barrier(PIPE_V, at);
            Cast(mean, sum, AscendC::RoundMode::CAST_NONE, 1, at), pipe_barrier(PIPE_V, at);
            scratch.first(4 * shape.n).issue(reduce_row(at, Op::WHOLE_REDUCE_SUM, dst[row], mean, mean, 1));
            pipe_barrier(PIPE_V, at);
        }
    } else {
        sum_rows(at, dst, src, shape.outter, shape.inner, shape.n, scratch);
        pipe_barrier(PIPE_V, at), Muls(dst, dst, 1.0f / shape.n, shape.outter, at);
    }
}

// The largest power of two that is less than `number`, or 0.
constexpr int64_t half_way(int64_t number) {
    return number > 1 ? int64_t(1) << (63 - __builtin_clzll(number - 1)) : 0;
}

// With `reuses` the source is the scratch. The A2 takes rows to be padded to whole blocks, and the 950 not.
template <typename Pattern, bool reuses, typename T>
void reduce_matrix(Site at, Op by_row, Op by_column, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                   const uint32_t* shape, Scratch scratch) {
    int64_t rows = shape[0], columns = shape[1], row_bytes = bytes_of<T>(columns);
    int64_t pitch = ON_A2 ? elements_in<T>(whole_blocks(row_bytes)) : columns;
    Scratch junk = reuses ? Scratch(src.template ReinterpretCast<uint8_t>()) : scratch;
    if constexpr (std::is_same_v<Pattern, AscendC::Pattern::Reduce::AR>) {
        int64_t partials = repeats_of<T>(columns);
        int64_t kept = by_column == Op::ADD  ? (partials > 1) * bytes_of<T>(half_way(columns))
                       : row_bytes >= REPEAT ? REPEAT
                                             : (row_bytes > BLOCK) * BLOCK;
        // The 950 needs scratch only for some long rows, so it may have been given none.
        if (!ON_A2 && scratch.bytes < bytes_of<T>(partials)) scratch = {};
        auto spare = partials > 1 && !reuses ? scratch.as<T>(partials, at) : src;
        auto work = [&](int64_t row) { return reuses ? src[row * pitch] : spare; };
        int64_t spoilt = ON_A2 ? (reuses ? 1 : rows) * kept : (partials > 1) * bytes_of<T>(partials);
        reduce_rows(at, by_row, dst, src, rows, pitch, columns, work, junk.first(spoilt));
    } else {
        static_assert(std::is_same_v<Pattern, AscendC::Pattern::Reduce::RA>,
                      NPUSCOPE_TR("The patterns are AR and RA."));
        Composite composite;
        for (int64_t row = 0; row < rows; ++row) {
            Record record =
                row ? typed<T>(at, by_column).on(dst.address, dst.address, src[row * pitch].address)
                    : typed<T>(at, Op::COPY).on(dst.address, src.address);
            int64_t spoilt = ON_A2 && row == rows - 1 ? half_way(rows) * bytes_of<T>(pitch) : 0;
            junk.first(spoilt).issue(record.counted(columns).with(Option::UNALIGNED, !ON_A2));
            pipe_barrier(PIPE_V, at);
        }
    }
}

// Reads the first element of a block, and fills the block with it.
template <typename T>
T spread(Site at, const LocalTensor<T>& block) {
    flag_pair<AscendC::HardEvent::V_S>(at);
    T value = block.GetValue(0, at);
    flag_pair<AscendC::HardEvent::S_V>(at);
    Duplicate(block, value, elements_in<T>(BLOCK), at);
    return value;
}

template <typename T>
void softmax(Site at, const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
             const LocalTensor<T>& src, const AscendC::SoftMaxShapeInfo& shape, Scratch scratch) {
    if (shape.oriSrcK == 0 || bytes_of<T>(shape.srcK) % BLOCK) {
        npuscope_trap(at.line, "misuse",
                      NPUSCOPE_TR("SoftMax needs a SoftMaxShapeInfo, with rows of whole 32-byte blocks."));
    }
    Composite composite;
    auto work = scratch.as<T>(1024, at);
    for (int64_t row = 0, columns = shape.oriSrcK; row < shape.srcM; ++row) {
        auto values = src[row * shape.srcK], result = dst[row * shape.srcK];
        auto sum = sums[row * elements_in<T>(BLOCK)], max = maxima[row * elements_in<T>(BLOCK)];
        ReduceMax(max, values, work, columns, false, at);
        Adds(result, values, -spread(at, max), columns, at), pipe_barrier(PIPE_V, at);
        Exp(result, result, columns, at), pipe_barrier(PIPE_V, at);
        typed<T>(at, Op::REDUCE_SUM).on(sum.address, result.address, work.address).counted(columns).issue();
        Muls(result, result, 1 / float(spread(at, sum)), columns, at), pipe_barrier(PIPE_V, at);
    }
}

}  // namespace npuscope

// Huawei's calls ignore the parameters that have no name here, or only choose a quicker way by them.
namespace AscendC {

NPUSCOPE_OPTIONAL_SCRATCH(Sum, (typename T, int32_t = -1, bool = false, bool = false), (NPUSCOPE_DST_SRC),
                          (const SumParams& shape),
                          npuscope::sum_rows(at, dst, src, shape.outter, shape.inner, shape.n, scratch))
NPUSCOPE_OPTIONAL_SCRATCH(Mean,
                          (typename T, typename Accumulator = T, bool = false, bool = false, int32_t = -1),
                          (NPUSCOPE_DST_SRC), (const MeanParams& shape),
                          npuscope::mean_rows<T, Accumulator>(at, dst, src, shape, scratch))

#define NPUSCOPE_DEFINE(Name, ROWS, COLUMNS)                                                 \
    NPUSCOPE_OPTIONAL_SCRATCH(Name, (typename T, typename Axes, bool isReuseSource = false), \
                              (NPUSCOPE_DST_SRC), (const uint32_t* shape, bool),             \
                              npuscope::reduce_matrix<Axes, isReuseSource>(                  \
                                  at, npuscope::Op::ROWS, npuscope::Op::COLUMNS, dst, src, shape, scratch))
NPUSCOPE_DEFINE(ReduceSum, WHOLE_REDUCE_SUM, ADD)
NPUSCOPE_DEFINE(ReduceMax, WHOLE_REDUCE_MAX, MAX)
NPUSCOPE_DEFINE(ReduceMin, WHOLE_REDUCE_MIN, MIN)
#undef NPUSCOPE_DEFINE

NPUSCOPE_OPTIONAL_SCRATCH(SoftMax, (typename T, bool = false, bool = false, bool isDataFormatNZ = false),
                          (const LocalTensor<T>& dst, const LocalTensor<T>& sum, const LocalTensor<T>& max,
                           const LocalTensor<T>& src),
                          (const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {}),
                          static_assert(!isDataFormatNZ,
                                        NPUSCOPE_TR("npuscope does not have SoftMax in the NZ format."));
                          npuscope::softmax(at, dst, sum, max, src, shape, scratch))

}  // namespace AscendC
