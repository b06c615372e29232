// The 950's Interleave and DeInterleave on tensors. Each comes as pieces that move every other element.
#pragma once

#include <initializer_list>

#include "npuscope/copies_nd.h"

namespace npuscope {

template <typename T>
class Weave {
public:
    // Each tensor comes with the number of elements that the call covers of it.
    struct Part {
        const LocalTensor<T>& tensor;
        int64_t elements;
    };

    Weave(Op op, int64_t count, std::initializer_list<Part> targets, std::initializer_list<Part> sources)
        : op_(op), pairs_(count / 2) {
        if (count < 0 || count % 2)
            npuscope_trap("misuse", NPUSCOPE_TR("Interleave and DeInterleave take an even count."));
        for (const auto& [dst, written] : targets) {
            for (const auto& [src, read] : sources) {
                if (dst.address % BLOCK || src.address % BLOCK)
                    npuscope_trap(
                        "misaligned",
                        NPUSCOPE_TR(
                            "The tensors of Interleave and DeInterleave must start at a multiple of 32 B."));
                if (dst.address < src.address + bytes_of<T>(read) &&
                    src.address < dst.address + bytes_of<T>(written))
                    npuscope_trap("misuse", NPUSCOPE_TR("Interleave and DeInterleave cannot write over a "
                                                        "source. Give the results places of their own."));
            }
        }
    }
    void move(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
        bool spreads = op_ == Op::INTERLEAVE_PIECE;
        Record record = typed<T>(op_);
        record.on(dst.address, src.address).with(Option::CONTINUED, pieces_++ > 0);
        Box{{{pairs_, spreads ? 1 : 2, spreads ? 2 : 1}}, 1}.issue(record, bytes_of<T>(1));
    }

private:
    Op op_;
    int64_t pairs_, pieces_ = 0;
};

}  // namespace npuscope

namespace AscendC {

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count) {
    npuscope::Weave<T> weave(npuscope::Op::INTERLEAVE_PIECE, count, {{dst0, count}, {dst1, count}},
                             {{src0, count}, {src1, count}});
    weave.move(dst0, src0), weave.move(dst0[1], src1);
    weave.move(dst1, src0[count / 2]), weave.move(dst1[1], src1[count / 2]);
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count) {
    npuscope::Weave<T> weave(npuscope::Op::DEINTERLEAVE_PIECE, count, {{dst0, count}, {dst1, count}},
                             {{src0, count}, {src1, count}});
    weave.move(dst0, src0), weave.move(dst1, src0[1]);
    weave.move(dst0[count / 2], src1), weave.move(dst1[count / 2], src1[1]);
}
template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int32_t count) {
    npuscope::Weave<T> weave(npuscope::Op::DEINTERLEAVE_PIECE, count, {{dst0, count / 2}, {dst1, count / 2}},
                             {{src, count}});
    weave.move(dst0, src), weave.move(dst1, src[1]);
}

}  // namespace AscendC
