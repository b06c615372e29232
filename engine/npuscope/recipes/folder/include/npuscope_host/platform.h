// The chip, as host code asks about it.
#pragma once

#include <cstdint>
#include <string>

// This leaves out asc-devkit's own, which asks a driver.
#define PLATFORM_ASCENDC_H

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2102 = 2102, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003,
    DAV_3102 = 3102, DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF
};

namespace npuscope_host {

struct Chip {
    NpuArch arch;
    uint32_t cores;
    uint64_t ub_bytes, l2_bytes, l1_bytes, l0a_bytes, l0b_bytes, l0c_bytes, bias_bytes, fixpipe_bytes;

    bool has_registers() const { return arch == NpuArch::DAV_3510; }
    uint32_t cube_cores() const { return (cores + 1) / 2; }
};
extern Chip chip;

}  // namespace npuscope_host

namespace platform_ascendc {
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
}

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return npuscope_host::chip.cores; }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "AiCore" ? npuscope_host::chip.cube_cores() : npuscope_host::chip.cores;
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const;
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
        return GetPlatformRes(section, key, value);
    }
};

struct OptionalInfo {
    std::string soc_version;
};

struct PlatformInfo {
    struct {
        std::string short_soc_version, soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt, vector_core_cnt;
    } soc_info;
    struct {
        uint64_t ub_size;
    } ai_core_spec;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional);
};

}  // namespace fe

namespace platform_ascendc {

enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035,
    ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES,
    MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A, ASCEND350, MC62CM12A, ASCEND910_95 = ASCEND950,
    RESERVED_VERSION = 99999
};

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}
    uint32_t GetCoreNum() const { return npuscope_host::chip.cores; }
    uint32_t GetCoreNumAiv() const { return npuscope_host::chip.cores; }
    uint32_t GetCoreNumAic() const { return npuscope_host::chip.cube_cores(); }
    uint32_t GetCoreNumVector() const { return 0; }
    // Where a kernel has both kinds of core, a block is a Cube core with its vector cores.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        if (!cubes || cubes > vectors) return slices;
        uint32_t each = vectors / cubes, blocks = (slices + each - 1) / each;
        return each == 2 && blocks > cubes ? 0 : blocks;
    }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        return CalcTschNumBlocks(slices, cubes, vectors);
    }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return 1 << 20; }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1 << 20; }
    uint32_t GetVecRegLen() const { return 256; }
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192u << int(size); }
    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        fe::PlatFormInfos().GetLocalMemSize(memory, bytes);
        uint64_t kept = memory == CoreMemType::UB ? reserved_ : 0;
        // A2 keeps the end of both for the messages between Cube and vector cores.
        if (!npuscope_host::chip.has_registers() && (memory == CoreMemType::UB || memory == CoreMemType::L1)) kept += 256;
        bytes -= bytes < kept ? bytes : kept;
    }
    SocVersion GetSocVersion() const {
        return npuscope_host::chip.has_registers() ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
    }
    NpuArch GetCurNpuArch() const { return npuscope_host::chip.arch; }

private:
    uint64_t reserved_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
