// printf, DumpTensor and assertions. What they read leaves nothing in the trace.
#pragma once

#include <assert.h>

#include "npuscope/cube_record.h"
#include "npuscope/tensors.h"

namespace npuscope {

// Prints the format up to its next conversion, and returns that conversion without its length, or false.
inline bool print_until_conversion(const char*& format, char (&flags)[24], char& letter) {
    for (; *format; ++format) {
        if (*format == '%' && *++format != '%') {
            size_t length = __builtin_strspn(format, "-+ #0123456789.");
            __builtin_snprintf(flags, sizeof(flags) - 4, "%%%.*s", int(length), format);
            format += length;
            format += __builtin_strspn(format, "hlzjtL");
            letter = *format;
            return letter && ++format;
        }
        npuscope_print("%c", *format);
    }
    return false;
}

// The argument's own type decides how it is passed, so a format that does not match it cannot crash.
template <typename T>
void print_next(const char*& format, const T& value) {
    char flags[24], letter;
    if (!print_until_conversion(format, flags, letter)) return;
    auto ending = [&](const char* length, const char* letters) {
        const char last[] = {__builtin_strchr(letters, letter) ? letter : letters[0], 0};
        return __builtin_strcat(__builtin_strcat(flags, length), last);
    };
    if constexpr (std::is_convertible_v<T, const char*> && !std::is_null_pointer_v<T>) {
        npuscope_print(ending("", "sp"), static_cast<const char*>(value));
    } else if constexpr (std::is_pointer_v<std::decay_t<T>> || std::is_null_pointer_v<T>) {
        npuscope_print(ending("", "p"), (const void*)value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        if (letter == 'c') npuscope_print(ending("", "c"), int(value));
        else if (sizeof(T) <= sizeof(int)) npuscope_print(ending("", "diuxXo"), int(value));
        else npuscope_print(ending("ll", "diuxXo"), (long long)value);
    } else {
        npuscope_print(ending("", "gfeFEGaA"), double(value));
    }
}

constexpr const char* HARDWARE_NAMES[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF"};

template <typename T>
void dump(const char* memory, const T* values, int64_t label, int64_t count) {
    Untraced guard;
    npuscope_print("DumpTensor: desc=%lld, core=%lld, data_type=%s, position=%s\n[", (long long)label,
                   (long long)npuscope_core()->number, DTYPE_NAMES[int(dtype_of<T>())], memory);
    for (int64_t index = 0; index < count; ++index) {
        const char* format = index ? ", %d" : "%d";
        if constexpr (std::is_unsigned_v<T>) format = index ? ", %u" : "%u";
        print_next(format, values[index]);
    }
    npuscope_print("]\n");
}

}  // namespace npuscope

namespace AscendC {

template <typename... Values>
int printf(const char* format, const Values&... values) {
    (npuscope::print_next(format, values), ...);
    char flags[24], letter;
    while (npuscope::print_until_conversion(format, flags, letter)) npuscope_print("%s%c", flags, letter);
    return 0;
}

template <typename... Values>
void PRINTF(const char* format, const Values&... values) {
    AscendC::printf(format, values...);
}

template <typename T>
void DumpTensor(const LocalTensor<T>& tensor, int64_t label, int64_t count) {
    using namespace npuscope;
    const CoreState& core = *npuscope_core();
    int memory = int(memory_of(tensor.address));
    bool is_ub = memory == int(Memory::UB);
    if (is_ub == ON_CUBE) return;
    int64_t first = tensor.address - address_in(Memory(memory));
    int64_t room =
        first < 0 ? 0 : elements_in<T>((is_ub ? core.ub_usable_bytes : core.memory_bytes[memory]) - first);
    dump(HARDWARE_NAMES[int(GetPhyType(tensor.position))],
         (const PrimT<T>*)(core.ub + core.memory_starts[memory] + first), label, count < room ? count : room);
}
template <typename T>
void DumpTensor(const GlobalTensor<T>& tensor, int64_t label, int64_t count) {
    npuscope::dump("GM", tensor.pointer, label, count);
}
template <typename T, template <typename> class Tensor>
void DumpTensor(const Tensor<T>& tensor, int64_t label, int64_t count, const ShapeInfo& shape) {
    npuscope_print("shape=");
    for (int axis = 0; axis < shape.shapeDim; ++axis) npuscope_print(axis ? "x%u" : "%u", shape.shape[axis]);
    npuscope_print(" "), DumpTensor(tensor, label, count);
}
template <typename T, template <typename> class Tensor>
void DumpAccChkPoint(const Tensor<T>& tensor, int64_t label, int64_t offset, int64_t count) {
    DumpTensor(tensor[offset], label, count);
}
// Times are predicted only after the kernel has run.
inline void PrintTimeStamp(uint32_t label) {
    npuscope_print("TimeStamp: desc=%u, core=%lld\n", label, (long long)npuscope_core()->number);
}

// So this only counts how often it is read.
inline int64_t GetSystemCycle() {
    if (!npuscope::modes().cycle_readings && !npuscope_core()->number) {
        npuscope_print(
            "%s\n", NPUSCOPE_TR("npuscope: the cycle counter only counts its own readings. The timeline has "
                                "the predicted times."));
    }
    return ++npuscope::modes().cycle_readings;
}

// These speak to Huawei's profiler and its memory checker.
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <pipe_t, uint16_t = 0>
void MarkStamp(uint16_t = 0) {}
template <typename T>
void OOMCheckAddrRange(T*, uint64_t) {}
template <typename T>
void OOMCheckTensorListRange(T*, int) {}
inline void OOMInit() {}

inline void Trap() { npuscope_trap("misuse", NPUSCOPE_TR("The kernel called Trap.")); }

}  // namespace AscendC

namespace npuscope {

template <typename... Values>
[[noreturn]] void fail(const char* condition, const char* format = "", const Values&... values) {
    AscendC::printf(format, values...);
    npuscope_fail(condition, sizeof...(values) ? "" : format);
}

}  // namespace npuscope

template <typename T, typename Pointer>
void asc_dump_gm(Pointer* values, uint32_t label, uint32_t count) {
    npuscope::dump("GM", (const T*)values, label, count);
}
template <typename T>
void asc_dump_ubuf(const T* values, uint32_t label, uint32_t count) {
    AscendC::DumpTensor(npuscope::tensor_at(values), label, count);
}
#define NPUSCOPE_DEFINE(name, POSITION)                                                        \
    template <typename T>                                                                      \
    void asc_dump_##name(const T* values, uint32_t label, uint32_t count) {                    \
        constexpr auto position = AscendC::TPosition::POSITION;                                \
        npuscope::Address first = npuscope::in(npuscope::memory_at(position), values);         \
        AscendC::DumpTensor(AscendC::LocalTensor<T>({first.word, 0}, position), label, count); \
    }
NPUSCOPE_DEFINE(l1buf, A1)
NPUSCOPE_DEFINE(cbuf, CO1)
#undef NPUSCOPE_DEFINE
template <typename T>
void asc_dump(const T* values, uint32_t label, uint32_t count) {
    if (npuscope::ON_CUBE && !(uint64_t(values) >> npuscope::TENSOR_SHIFT))
        npuscope_trap(
            "misuse",
            NPUSCOPE_TR(
                "Here a pointer does not say its memory. Use asc_dump_l1buf, asc_dump_cbuf or DumpTensor."));
    if (uint64_t(values) - uint64_t(npuscope_core()->ub) >> 20) asc_dump_gm<T>(values, label, count);
    else asc_dump_ubuf(values, label, count);
}

inline void asc_time_stamp(uint32_t label) { AscendC::PrintTimeStamp(label); }

// These speak to Huawei's profiler and its simulator.
inline void asc_prof_start() {}
inline void asc_prof_stop() {}
template <pipe_t = PIPE_S, uint16_t = 0>
void asc_mark_stamp(uint16_t = 0) {}
#define TRACE_START(...)
#define TRACE_STOP(...)

#define ascendc_assert(condition, ...) ((condition) ? (void)0 : ::npuscope::fail(#condition, ##__VA_ARGS__))
#define ASSERT_MSG(...) ascendc_assert(__VA_ARGS__)
#define ASSERT(...) ((__VA_ARGS__) ? (void)0 : ::npuscope::fail(#__VA_ARGS__));
#define ASCENDC_ASSERT(condition, ...) ASSERT(condition)
#define ASCENDC_DEBUG_ASSERT(condition, ...) ASSERT(condition)
#define KERNEL_LOG(level, ...) (::AscendC::printf(__VA_ARGS__), ::AscendC::printf("\n"))
