// The 950's register API, and the vector functions in which it is used.
#pragma once

#include "npuscope/register_complex.h"
#include "npuscope/register_reductions.h"
#include "npuscope/register_unaligned.h"

#undef NPUSCOPE_OFFSET
#undef NPUSCOPE_ON
#undef NPUSCOPE_STEPPED
#undef NPUSCOPE_ZEROING

namespace npuscope {

struct VectorScope {
    int64_t start = npuscope_site();
    VectorScope() {
        if (npuscope_core()->vector_scopes++ == 0) Record(Op::BEGIN_FUNCTION).issue();
    }
    ~VectorScope() {
        if (--npuscope_core()->vector_scopes == 0) Record(Op::VECTOR_FUNCTION).set(&Call::site, start).issue();
    }
};

}  // namespace npuscope

#define __VEC_SCOPE__ if (::npuscope::VectorScope npuscope_scope; true)

namespace AscendC {

namespace MicroAPI = Reg;

template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
    npuscope::VectorScope scope;
    function(static_cast<Arguments&&>(arguments)...);
}

}  // namespace AscendC

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments) {
    AscendC::VF_CALL<function>(static_cast<Arguments&&>(arguments)...);
}
