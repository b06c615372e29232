// What a sample's `main` may ask about the chip.
#pragma once

#include "npuscope/launch.h"

namespace platform_ascendc {

enum class CoreMemType { UB };

struct PlatformAscendC {
    uint32_t GetCoreNum() const { return npuscope::host->cores; }
    uint32_t GetCoreNumAiv() const { return npuscope::host->cores; }
    // A2 keeps the end of the UB for the messages between Cube and vector cores.
    void GetCoreMemSize(CoreMemType, uint64_t& bytes) const {
        bytes = npuscope::host->ub_bytes - (__NPU_ARCH__ == 2201 ? 256 : 0);
    }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
