// What a tensor may say of itself: its position, its shape, and a layout in its type.
#pragma once

#include "npuscope/record.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

enum class TPosition : uint8_t {
    GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX
};
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
    constexpr Hardware memories[] = {
        Hardware::GM,   Hardware::L1,  Hardware::L0A,    Hardware::L1, Hardware::L0B, Hardware::L1,
        Hardware::BIAS, Hardware::L0C, Hardware::GM,     Hardware::UB, Hardware::UB,  Hardware::UB,
        Hardware::L1,   Hardware::L1,  Hardware::FIXBUF, Hardware::UB, Hardware::UB};
    return memories[int(position)];
}

constexpr TPosition GetDefaultPosition(Hardware memory) {
    constexpr TPosition positions[] = {TPosition::MAX, TPosition::VECCALC,   TPosition::A1,
                                       TPosition::A2,  TPosition::B2,        TPosition::CO1,
                                       TPosition::C2,  TPosition::C2PIPE2GM, TPosition::MAX};
    return positions[int(memory)];
}

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;
    uint32_t shape[K_MAX_DIM], originalShape[K_MAX_DIM];

    ShapeInfo() {}
    ShapeInfo(uint8_t axes, const uint32_t* lengths, uint8_t original_axes, const uint32_t* original,
              DataFormat format)
        : shapeDim(axes), originalShapeDim(original_axes), dataFormat(format) {
        if (axes > K_MAX_DIM || original_axes > K_MAX_DIM)
            npuscope_trap("misuse", NPUSCOPE_TR("A ShapeInfo has at most 8 axes."));
        for (int axis = 0; axis < axes; ++axis) shape[axis] = lengths[axis];
        for (int axis = 0; axis < original_axes; ++axis) originalShape[axis] = original[axis];
    }
    ShapeInfo(uint8_t axes, const uint32_t* lengths, DataFormat format = DataFormat::ND)
        : ShapeInfo(axes, lengths, axes, lengths, format) {}
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t elements = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) elements *= info.shape[axis];
    return elements;
}

// An element type that also has a position and a layout, which only Cube calls read.
template <typename T, TPosition position = TPosition::GM, typename Layout = void>
struct TensorTrait {
    using LiteType = T;
    using LiteLayoutType = Layout;
    static constexpr TPosition tPos = position;
};

}  // namespace AscendC

template <typename T, AscendC::TPosition position, typename Layout>
struct npuscope::Element<AscendC::TensorTrait<T, position, Layout>> {
    using Type = T;
};

namespace AscendC {
template <typename T>
using PrimT = typename npuscope::Element<T>::Type;
}
