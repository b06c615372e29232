// Builds the record of one call. machine/call.py says what each field means.
#pragma once

#include <cstddef>

#include "npuscope/half.h"
#include "npuscope/lines.h"
#include "npuscope/small_floats.h"

// The build finds entries and device code by these, and then takes them out.
#define __global__ __global__
#define __aicore__ __aicore__
#define __simd_vf__ __simd_vf__
#define __vector__ __aicore__ __mix__(0, 1)
#define __cube__ __aicore__ __mix__(1, 0)
#define __simd_callee__ __aicore__
#define __host_aicore__ __aicore__
#define __host__
#define __mix__(cube, vector) __attribute__((__npuscope_mix__(cube, vector)))
#define __kfc_workspace__ __npuscope_kfc_workspace__
#define __disable_kernel_type_autoinfer__
#define __schedmode__(...)  // the blocks of a wave start together here in any case
#define __tiling_data_ptr__
#ifndef NPUSCOPE_READS_SPACES  // as spaces.py does
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __ssbuf__
#endif
#define __local_mem__
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __no_simd_vf_fusion__  // vector functions are never fused here
#define __BLOCK_LOCAL__ [[block_local]]
#define __forceinline__ inline
#define __noinline__
#define GM_ADDR uint8_t*
#define SSBUF_ADDR uint32_t*

namespace AscendC {
using ::bfloat16_t;
using ::half;

struct int4b_t {
    int8_t storage;
};
}  // namespace AscendC
using AscendC::int4b_t;

namespace npuscope {

// shapes.h says what this is for a TensorTrait.
template <typename T>
struct Element {
    using Type = T;
};

constexpr bool ON_A2 = __NPU_ARCH__ == 2201;
#ifdef __DAV_CUBE__
constexpr bool ON_CUBE = true;
#else
constexpr bool ON_CUBE = false;
#endif

inline Modes& modes() { return npuscope_core()->modes; }

template <typename Given>
constexpr DType dtype_of() {
    using T = std::remove_cv_t<typename Element<Given>::Type>;
    if constexpr (std::is_same_v<T, bool>) return DType::BOOL;
    else if constexpr (std::is_same_v<T, half>) return DType::FLOAT16;
    else if constexpr (std::is_same_v<T, bfloat16_t>) return DType::BFLOAT16;
    else if constexpr (std::is_same_v<T, float>) return DType::FLOAT32;
    else if constexpr (std::is_same_v<T, double>) return DType::FLOAT64;
    else if constexpr (std::is_same_v<T, int4b_t> || std::is_same_v<T, int4x2_t>) return DType::INT4;
    else if constexpr (is_small_float<T>) return T::dtype;
    else {
        static_assert(sizeof(T) <= 8 && (sizeof(T) & (sizeof(T) - 1)) == 0,
                      NPUSCOPE_TR("No tensor has this element type."));
        return DType(int(std::is_signed_v<T> ? DType::INT8 : DType::UINT8) + __builtin_ctz(sizeof(T)));
    }
}

// A tensor of these counts elements of 4 bits.
template <typename T>
constexpr bool is_half_byte =
    std::is_same_v<T, int4b_t> || (!ON_A2 && (std::is_same_v<T, fp4x2_e2m1_t> || std::is_same_v<T, fp4x2_e1m2_t>));

template <typename T>
constexpr int64_t bytes_of(int64_t elements) {
    return is_half_byte<T> ? elements / 2 : elements * int64_t(sizeof(typename Element<T>::Type));
}

template <typename T>
constexpr int64_t elements_in(int64_t bytes) {
    return is_half_byte<T> ? bytes * 2 : bytes / int64_t(sizeof(typename Element<T>::Type));
}

constexpr int64_t whole_blocks(int64_t bytes) { return (bytes + BLOCK - 1) / BLOCK * BLOCK; }

template <typename T>
int64_t bits_of(T value) {
    int64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

template <typename T>
T from_bits(int64_t bits) {
    T value;
    __builtin_memcpy((void*)&value, &bits, sizeof(T));
    return value;
}

// Kernels hold a UB address as a small offset, as a real pointer from GetPhyAddr, or as the low half of one.
inline int64_t ub_offset(uint64_t pointer) {
    return pointer >> 20 ? int32_t(pointer - uint64_t(npuscope_core()->ub)) : int64_t(pointer);
}

// A byte of a local memory, as machine/spaces.py names it. Above its low 32 bits,
// `word` names the buffer that it came from: see machine/homes.py.
struct Address {
    int64_t word;
    constexpr operator int64_t() const { return int32_t(word); }
    Address& operator=(int64_t byte) { return word = byte, *this; }
    constexpr Address moved(int64_t bytes) const {
        return {word - int32_t(word) + int32_t(uint32_t(word) + uint32_t(bytes))};
    }
};

constexpr int64_t BYTE_BITS = (1 << MEMORY_SHIFT) - 1;

constexpr Address address_in(Memory memory, int64_t byte = 0) {
    return {memory == Memory::UB ? byte : (int64_t(memory) << MEMORY_SHIFT) + byte};
}
constexpr Address IN_GM = address_in(Memory::GM);

constexpr Memory memory_of(Address address) {
    int64_t tag = (int64_t(address) + BYTE_BITS / 2 + 1) >> MEMORY_SHIFT;
    return tag ? Memory(tag) : Memory::UB;
}

// An operand of a record: an Address, or any plain number.
struct Operand {
    int64_t word;
    Operand(int64_t number) : word(number) {}
    Operand(Address address) : word(address.word) {}
};

// While one exists, reading memory through a pointer is no instruction of the kernel's.
struct Untraced {
    Untraced() { ++npuscope_core()->untraced; }
    ~Untraced() { --npuscope_core()->untraced; }
};

// The build puts one after each __BLOCK_LOCAL__ variable.
struct PerCore {
    const volatile void* variable;
    PerCore(const volatile void* place, size_t bytes) : variable(place) { npuscope_keep_per_core(place, bytes); }
    ~PerCore() { npuscope_keep_per_core(variable, 0); }
};

// Keeps an argument out of template deduction.
template <typename T>
using Same = std::enable_if_t<true, T>;

// It is T, and yet depends on the template that declares Anchor: see traits.py.
template <typename Anchor, typename T>
using Dependent = typename std::conditional<true, T, Anchor>::type;

// A mask argument: a number of lanes, or two words of bits.
struct Mask {
    Span span;
    int64_t low, high;
    template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    Mask(T lanes) : span(Span::LANES), low(lanes), high(0) {}
    Mask(const uint64_t* words) : span(Span::BITS), low(words[0]), high(words[1]) {}
};

// For a template parameter that takes any count as it is given, so that the machine sees one that would wrap. The
// address of such a call still has Huawei's type.
template <typename T>
using IfNumber = std::enable_if_t<std::is_convertible_v<T, int64_t> && !std::is_pointer_v<T>, int>;

// Not const: copying it is several times quicker than the way in which g++ clears so many bytes.
inline Call BLANK_CALL;

struct Record : Call {
    explicit Record(Op operation, DType type = DType::BOOL) : Call(BLANK_CALL) {
        op = int64_t(operation), dtype = int64_t(type);
    }

    Record& on(Operand target, Operand first = 0, Operand second = 0, Operand third = 0) {
        dst = target.word, src0 = first.word, src1 = second.word, src2 = third.word;
        return *this;
    }
    Record& set(int64_t Call::* field, int64_t number) {
        this->*field = number;
        return *this;
    }
    template <typename Enum>
    Record& in_mode(Enum choice) {
        return set(&Call::mode, int64_t(choice));
    }
    template <typename T>
    Record& reading() {
        return set(&Call::src_dtype, int64_t(dtype_of<T>()));
    }
    template <typename T>
    Record& scalar(T number) {
        return set(&Call::value, bits_of(number));
    }
    template <typename T>
    Record& pointing(T* pointer) {
        return set(&Call::address, int64_t(pointer));
    }
    Record& with(Option option, bool wanted = true) {
        options |= wanted ? int64_t(option) : 0;
        return *this;
    }

    Record& counted(int64_t elements) { return set(&Call::count, elements); }
    Record& masked(Mask mask, int64_t times, bool sets_mask = true) {
        span = int64_t(mask.span), mask_low = mask.low, mask_high = mask.high, repeats = times;
        return with(Option::KEEP_MASK, !sets_mask);
    }
    Record& block_strides(int64_t target, int64_t first = 0, int64_t second = 0) {
        dst_block = target, src0_block = first, src1_block = second;
        return *this;
    }
    Record& repeat_strides(int64_t target, int64_t first = 0, int64_t second = 0) {
        dst_repeat = target, src0_repeat = first, src1_repeat = second;
        return *this;
    }

    Result issue() const { return npuscope_issue(this); }
};

template <typename T>
Record typed(Op op) {
    return Record(op, dtype_of<T>());
}

inline void set_register(CubeRegister which, uint64_t word) {
    if (ON_CUBE) Record(Op::SET_CUBE_REGISTER).in_mode(which).scalar(word).issue();
}

}  // namespace npuscope

#define NPUSCOPE_RECORD(T, OP) npuscope::typed<T>(npuscope::Op::OP)
