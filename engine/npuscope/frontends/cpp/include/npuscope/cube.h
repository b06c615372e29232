// The Cube core's calls, so that code which never reaches them compiles. One that is left in the program is an error.
#pragma once

#include "npuscope/record.h"

#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__

// clang reports only a call that cannot throw.
#define NPUSCOPE_REFUSED(Name) \
    __attribute__((error(NPUSCOPE_TR("This is a Cube kernel (it uses {name}), and npuscope runs only vector kernels.", #Name))))
#define NPUSCOPE_DEFINE(Name)                                                                         \
    template <typename... Named, typename... Given> NPUSCOPE_REFUSED(Name) void Name(const Given&...) noexcept; \
    template <typename, typename, const auto&, typename... Given> NPUSCOPE_REFUSED(Name) void Name(const Given&...) noexcept;

namespace AscendC {

NPUSCOPE_DEFINE(Mmad) NPUSCOPE_DEFINE(LoadData) NPUSCOPE_DEFINE(LoadDataWithTranspose) NPUSCOPE_DEFINE(Fixpipe)
NPUSCOPE_DEFINE(InitConstValue) NPUSCOPE_DEFINE(SetFixpipeNz2ndFlag) NPUSCOPE_DEFINE(SetFixpipePreQuantFlag)
NPUSCOPE_DEFINE(SetLoadDataBoundary) NPUSCOPE_DEFINE(SetLoadDataPaddingValue) NPUSCOPE_DEFINE(SetHF32Mode)
NPUSCOPE_DEFINE(SetMMLayoutTransform)

struct MmadParams {
    uint16_t m, n, k;
    uint8_t unitFlag;
    bool cmatrixSource, cmatrixInitVal, isBias, disableGemv;
};
struct LoadData2DParams {
    uint16_t startIndex;
    uint8_t repeatTimes;
    uint16_t srcStride;
    uint8_t sid;
    uint16_t dstGap;
    bool ifTranspose;
    uint8_t addrMode;
};
using LoadData2dParams = LoadData2DParams;

}  // namespace AscendC

#undef NPUSCOPE_DEFINE
#undef NPUSCOPE_REFUSED
