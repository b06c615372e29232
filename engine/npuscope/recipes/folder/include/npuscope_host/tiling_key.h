// Tiling keys that encode template arguments.
#pragma once

#include <cstdint>
#include <vector>

namespace npuscope_host {

// `values` start with an ASCENDC_TPL_UI_* kind if the key holds an index into them, and are empty otherwise.
struct KeyField {
    const char* name;
    uint64_t bits;
    std::vector<int64_t> values;
};
uint64_t tiling_key(const std::vector<KeyField>& fields, const std::vector<int64_t>& arguments);

}  // namespace npuscope_host

// This leaves out asc-devkit's own.
#define TEMPLATE_ARGUMENT_H
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::npuscope_host::KeyField{#name, bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::npuscope_host::KeyField{#name, 1}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::npuscope_host::KeyField{#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<::npuscope_host::KeyField> npuscope_key_fields{__VA_ARGS__}
// As in Huawei's build, it is the kernel that is held to the selection.
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::npuscope_host::tiling_key(npuscope_key_fields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
