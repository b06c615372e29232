// The core's mode registers: atomics, the mask, padding, and the control register.
#pragma once

#include "npuscope/sync.h"

namespace npuscope {

// Kernels start with IEEE infinities, as Huawei's tables of special values say.
constexpr uint64_t FIRST_CONTROL = 1ull << 48 | (ON_A2 ? 0 : 1ull << 60);
constexpr uint64_t ATOMIC_CONTROL = 0x1F << 6;
// The 910B's calls change the mode by themselves, so there only the machine knows it.
constexpr uint64_t COUNTER_CONTROL = ON_A2 ? 0 : 1ull << 56;

inline uint64_t control() { return modes().control_changes ^ FIRST_CONTROL; }

inline void set_control(uint64_t word) {
    constexpr struct {
        int bit, when;
        Saturation what;
    } rules[] = {{48, 0, Saturation::FLOATS},
                 {59, 1, Saturation::CASTS_WRAP},
                 {50, 1, Saturation::KEEPS_NAN},
                 {53, 1, Saturation::INTEGERS},
                 {60, 0, Saturation::BY_CALL}};
    uint64_t changed = control() ^ word, bits = 0;
    modes().control_changes = word ^ FIRST_CONTROL;
    for (int rule = 0; rule < (ON_A2 ? 2 : 5); ++rule)
        bits |= int(word >> rules[rule].bit & 1) == rules[rule].when ? int(rules[rule].what) : 0;
    Record(Op::SET_SATURATION).scalar(bits).issue();
    if (changed >> 46 & 1) set_register(CubeRegister::HF32, word >> 46 & 1);
    if (changed >> 47 & 1) set_register(CubeRegister::HF32_TIES_TO_ZERO, word >> 47 & 1);
    if (changed >> 51 & 1) set_register(CubeRegister::ROW_MAJOR, word >> 51 & 1);
    if (changed & COUNTER_CONTROL) Record(word & COUNTER_CONTROL ? Op::SET_MASK_COUNT : Op::SET_MASK_NORM).issue();
    if (changed & ATOMIC_CONTROL) {
        constexpr DType types[8] = {DType::BOOL,  DType::FLOAT32, DType::FLOAT16, DType::INT16,
                                    DType::INT32, DType::INT8,    DType::BFLOAT16};
        int type = word >> 6 & 7;
        Record(Op::SET_ATOMIC, types[type]).in_mode(type ? (word >> 9 & 3) + int(Atomic::ADD) : 0).issue();
    }
}

template <int first, int last>
constexpr uint64_t control_bits() {
    static_assert(0 <= first && first <= last && last < 64,
                  NPUSCOPE_TR("The control register has the bits 0 to 63."));
    return ~0ull >> (63 - last + first) << first;
}

inline void reset_load_registers() {
    if (ON_A2) set_register(CubeRegister::L1_3D_SIZE, 0);
    set_register(CubeRegister::PADDING, 0);
}

// What making a TPipe does on the 950, beside what it does on the 910B.
inline void reset_950_modes() {
    if (ON_A2) return;
    modes().has_loops[0] = modes().has_loops[1] = false;
    if (uint64_t kept = modes().control_changes & 1ull << 48; kept != modes().control_changes)
        set_control(kept ^ FIRST_CONTROL);
}

}  // namespace npuscope

namespace AscendC {

#define NPUSCOPE_ATOMIC(Name, MODE)                                                           \
    template <typename T>                                                                     \
    void Name() {                                                                             \
        npuscope::typed<T>(npuscope::Op::SET_ATOMIC).in_mode(npuscope::Atomic::MODE).issue(); \
    }
NPUSCOPE_ATOMIC(SetAtomicAdd, ADD)
NPUSCOPE_ATOMIC(SetAtomicMax, MAX)
NPUSCOPE_ATOMIC(SetAtomicMin, MIN)
#undef NPUSCOPE_ATOMIC
template <typename T>
void SetAtomicType() {
    NPUSCOPE_RECORD(T, SET_ATOMIC_TYPE).issue();
}
inline void SetAtomicNone() { npuscope::Record(npuscope::Op::SET_ATOMIC).issue(); }
inline void DisableDmaAtomic() { SetAtomicNone(); }

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

inline void SetMaskCount() {
    npuscope::modes().control_changes |= npuscope::COUNTER_CONTROL;
    npuscope::Record(npuscope::Op::SET_MASK_COUNT).issue();
}
inline void SetMaskNorm() {
    npuscope::modes().control_changes &= ~npuscope::COUNTER_CONTROL;
    npuscope::Record(npuscope::Op::SET_MASK_NORM).issue();
}
#if __NPU_ARCH__ != 2201
namespace Internal {
inline bool IsCounterMode() { return npuscope::control() & npuscope::COUNTER_CONTROL; }
}  // namespace Internal
#endif
inline void ResetMask() { npuscope::Record(npuscope::Op::RESET_MASK).issue(); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int64_t length) {
    NPUSCOPE_RECORD(T, SET_VECTOR_MASK).masked(length, 0).in_mode(mode).issue();
}
// The two words are stored as they are, in either mode.
template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    const uint64_t words[] = {low, high};
    NPUSCOPE_RECORD(T, SET_VECTOR_MASK).masked(words, 0).issue();
}

inline void SetDeqScale(half scale) { NPUSCOPE_RECORD(half, SET_DEQ_SCALE).scalar(scale).issue(); }
// Neither chip reads the position.
template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
    NPUSCOPE_RECORD(T, SET_PAD_VALUE).scalar(value).issue();
}

inline void InitSocState() {
    SetAtomicNone(), SetMaskNorm(), ResetMask(), npuscope::reset_950_modes(),
        npuscope::reset_load_registers();
    if (!npuscope::ON_A2) SetDeqScale(1);
}

template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t value) {
    constexpr uint64_t bits = npuscope::control_bits<first, last>();
    npuscope::set_control((npuscope::control() & ~bits) | (uint64_t(value) << first & bits));
}
template <int8_t first, int8_t last>
int64_t GetCtrlSpr() {
    return (npuscope::control() & npuscope::control_bits<first, last>()) >> first;
}
// As the reference lists them, every bit but 60 is 0 by default.
template <int8_t first, int8_t last>
void ResetCtrlSpr() {
    SetCtrlSpr<first, last>(1ull << 60 >> first);
}

// For scalar stores that no call of the API makes.
enum class AtomicDtype {
    ATOMIC_NONE,
    ATOMIC_F32,
    ATOMIC_F16,
    ATOMIC_S16,
    ATOMIC_S32,
    ATOMIC_S8,
    ATOMIC_BF16
};
enum class AtomicOp { ATOMIC_SUM };
template <AtomicDtype type, AtomicOp>
void SetStoreAtomicConfig() {
    npuscope::modes().store_atomic_type = int(type);
}
inline void GetStoreAtomicConfig(uint16_t& type, uint16_t& op) {
    type = npuscope::modes().store_atomic_type, op = 0;
}

struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }
    static constexpr int32_t GetC0Size() { return npuscope::BLOCK; }
    static constexpr int32_t GetC0Count(int32_t element_bytes) { return npuscope::BLOCK / element_bytes; }
    static constexpr int32_t GetDefaultBlockNum() { return 8; }
    static int64_t GetRsvdCnt() { return npuscope::Record(npuscope::Op::GET_GATHERED).issue().value; }
    static void SetOverflow(uint64_t keeps_infinities) { SetCtrlSpr<48, 48>(keeps_infinities == 1); }
    template <typename T, bool isSetMask = true>
    static void SetMask(int64_t length) {
        if (isSetMask) SetVectorMask<T>(length);
    }
    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low) {
        if (isSetMask) SetVectorMask<T>(high, low);
    }
    template <bool isSetMask = true>
    static void ResetMask() {
        if (isSetMask) AscendC::ResetMask();
    }
    template <typename>
    static void SetMaskCount() {
        AscendC::SetMaskCount();
    }
    template <typename>
    static void SetMaskNorm() {
        AscendC::SetMaskNorm();
    }
    // The UB at a fixed address, such as the 8 KiB that the system keeps.
    template <typename T>
    static T* GetTemporaryBufferAddr(int32_t offset, int32_t elements) {
        return (T*)LocalTensor<T>(TPosition::VECCALC, offset, elements).GetPhyAddr();
    }
    template <typename T>
    static void FreeTemporaryBuffer(T*) {}
};

enum class SaturationMode : uint8_t { FLOAT = 48, FLOAT8 = 50, INT = 53, CAST = 59 };
template <SaturationMode mode>
void SetSaturationFlag(bool saturates) {
    SetCtrlSpr<int(mode), int(mode)>(saturates == (mode == SaturationMode::INT));
}
template <SaturationMode mode>
bool GetSaturationFlag() {
    return GetCtrlSpr<int(mode), int(mode)>() == (mode == SaturationMode::INT);
}
enum class OverrideStrategy : uint8_t { USE_API, USE_GLOBAL };
template <OverrideStrategy strategy>
void SetSaturationStrategy() {
    SetCtrlSpr<60, 60>(int(strategy));
}
inline OverrideStrategy GetSaturationStrategy() { return OverrideStrategy(GetCtrlSpr<60, 60>()); }

}  // namespace AscendC
