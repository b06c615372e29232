// The library's reductions of each row or each column of a matrix.
#pragma once

namespace AscendC {

struct SumParams {
    uint32_t outter = 1, inner, n;
};
struct MeanParams {
    uint32_t outter = 1, inner, n;
};

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

}  // namespace AscendC

namespace npuscope {

// Each row's result is folded, a repeat at a time, into its own element of `dst`.
template <typename T>
void reduce_rows(Site at, Op op, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                 int64_t rows, int64_t pitch, int64_t columns) {
    Composite composite;
    constexpr int64_t lanes = REPEAT / sizeof(T);
    auto value_only = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
    if (columns <= lanes && pitch * sizeof(T) % BLOCK == 0) {
        for (int64_t row = 0; row < rows; row += 128) {
            int64_t times = rows - row < 128 ? rows - row : 128, stride = pitch * sizeof(T) / BLOCK;
            reduce_partly(at, op, dst[row], src[row * pitch], columns, true, times, 1, 1, stride, value_only);
        }
        return;
    }
    int64_t top = npuscope_core()->ub_top;
    if (top + REPEAT > npuscope_core()->ub_usable_bytes) {
        npuscope_trap(at.line, "ub-overflow", "This reduction needs 256 B of UB that no buffer has taken.");
    }
    AscendC::LocalTensor<T> folded(AscendC::TPosition::VECCALC, top, lanes, at);
    Op fold = op == Op::WHOLE_REDUCE_SUM ? Op::ADD : op == Op::WHOLE_REDUCE_MAX ? Op::MAX : Op::MIN;
    int64_t first = columns < lanes ? columns : lanes;
    for (int64_t row = 0; row < rows; ++row) {
        AscendC::Copy(folded, src[row * pitch], first, at), pipe_barrier(PIPE_V, at);
        for (int64_t done = lanes; done < columns; done += lanes) {
            Record record =
                typed<T>(at, fold).on(folded.address, folded.address, src[row * pitch + done].address);
            record.counted(columns - done < lanes ? columns - done : lanes).issue(), pipe_barrier(PIPE_V, at);
        }
        reduce_partly(at, op, dst[row], folded, first, true, 1, 1, 1, 8, value_only),
            pipe_barrier(PIPE_V, at);
    }
}

template <typename Pattern, typename T>
void reduce_matrix(Site at, Op by_row, Op by_column, const AscendC::LocalTensor<T>& dst,
                   const AscendC::LocalTensor<T>& src, const uint32_t* shape, bool padded) {
    int64_t pitch = padded ? elements_in<T>(whole_blocks(bytes_of<T>(shape[1]))) : shape[1];
    if (std::is_same_v<Pattern, AscendC::Pattern::Reduce::AR>)
        return reduce_rows(at, by_row, dst, src, shape[0], pitch, shape[1]);
    Composite composite;
    AscendC::Copy(dst, src, shape[1], at);
    for (int64_t row = 1; row < shape[0]; ++row) {
        pipe_barrier(PIPE_V, at);
        typed<T>(at, by_column)
            .on(dst.address, dst.address, src[row * pitch].address)
            .counted(shape[1])
            .issue();
    }
}

}  // namespace npuscope

namespace AscendC {

NPUSCOPE_OPTIONAL_SCRATCH(Sum, (typename T, int32_t = -1, bool = false, bool = false), (NPUSCOPE_DST_SRC),
                          (const SumParams& shape),
                          npuscope::reduce_rows(at, npuscope::Op::WHOLE_REDUCE_SUM, dst, src, shape.outter,
                                                shape.inner, shape.n))
NPUSCOPE_OPTIONAL_SCRATCH(Mean, (typename T, typename = T, bool = false, bool = false), (NPUSCOPE_DST_SRC),
                          (const MeanParams& shape), Sum(dst, src, {shape.outter, shape.inner, shape.n}, at),
                          PipeBarrier<PIPE_V>(at), Muls(dst, dst, 1.0f / shape.n, shape.outter, at))

#define NPUSCOPE_DEFINE(Name, ROWS, COLUMNS)                                                               \
    NPUSCOPE_OPTIONAL_SCRATCH(Name, (typename T, typename Axes, bool = false), (NPUSCOPE_DST_SRC),         \
                              (const uint32_t* shape, bool padded),                                        \
                              npuscope::reduce_matrix<Axes>(at, npuscope::Op::ROWS, npuscope::Op::COLUMNS, \
                                                            dst, src, shape, padded))
NPUSCOPE_DEFINE(ReduceSum, WHOLE_REDUCE_SUM, ADD)
NPUSCOPE_DEFINE(ReduceMax, WHOLE_REDUCE_MAX, MAX)
NPUSCOPE_DEFINE(ReduceMin, WHOLE_REDUCE_MIN, MIN)
#undef NPUSCOPE_DEFINE

}  // namespace AscendC
