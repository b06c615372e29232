// Builds the records of the Cube core's instructions. machine/cube.py says what each argument means.
#pragma once

#include "npuscope/cube_params.h"
#include "npuscope/tensors.h"

namespace npuscope {

// A pointer into one of the Cube's memories is the number of a byte there, perhaps below the memory's own.
// One from get_imm counts from the UB, since nothing tells that function what it is for.
// `unit` is for the places of MX scales, which are a sixteenth of their matrix's.
template <typename Pointer>
Address in(Memory memory, Pointer pointer, int64_t unit = 1) {
    uint64_t word = uint64_t(pointer);
    return address_in(memory, (word >> 32 ? ub_offset(word) : word) * unit & BYTE_BITS);
}

template <typename... Numbers>
Record matrix(Op op, DType type, Numbers... arguments) {
    Record record(op, type);
    int next = 0;
    ((record.*CUBE_ARGUMENTS[next++] = int64_t(arguments)), ...);
    return record.set(&Call::src_dtype, int64_t(type));
}

// By this the build knows that a kernel needs the Cube core: see programs.py.
inline void issue_on_cube(const Record& record) {
    if (ON_CUBE) npuscope_issue_on_cube(&record);
}

template <typename T>
Record& from(Record&& record, Address dst, const LocalTensor<T>& src) {
    return record.on(dst, src.address);
}
template <typename T>
Record& from(Record&& record, Address dst, const GlobalTensor<T>& src) {
    return record.on(dst, IN_GM).pointing(src.pointer).with(Option::BYPASS_L2, src.bypasses_reads);
}
inline Record& from(Record&& record, Address dst, Address src) { return record.on(dst, src); }

// Copies into NZ count the elements of 4 bits in pairs.
template <typename T>
constexpr DType dtype_in_pairs() {
    return is_half_byte<T> ? DType::UINT8 : dtype_of<T>();
}

}  // namespace npuscope

// For an argument that the chip has and npuscope lacks.
#define NPUSCOPE_REFUSE_IF(condition, name) \
    if (npuscope::ON_CUBE && (condition))   \
    npuscope_trap("misuse", NPUSCOPE_TR("npuscope does not have {name}.", name))
