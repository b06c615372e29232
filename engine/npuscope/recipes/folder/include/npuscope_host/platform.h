// The chip, as host code asks about it.
#pragma once

#include <cstdint>
#include <string>

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2102 = 2102, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003,
    DAV_3102 = 3102, DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF
};

namespace npuscope {

struct Chip {
    NpuArch arch;
    uint32_t cores;
    uint64_t ub_bytes, l2_bytes;

    bool has_registers() const { return arch == NpuArch::DAV_3510; }
    uint32_t cube_cores() const { return (cores + 1) / 2; }
};
extern Chip chip;

}  // namespace npuscope

namespace platform_ascendc {
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
}

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return npuscope::chip.cores; }
    uint32_t GetCoreNumByType(const std::string& type) const {
        return type == "AiCore" ? npuscope::chip.cube_cores() : npuscope::chip.cores;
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
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt, vector_core_cnt;
    } soc_info;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance();
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional);
};

}  // namespace fe

namespace platform_ascendc {

enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, AS31XM1, ASCEND031, ASCEND035,
    ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A, BS9SX2A, MC61AM21A, MC62, MC62CM12A, SD3403,
    KIRINX90, KIRIN9030, ASCEND350, ASCEND910_95 = ASCEND950, RESERVED_VERSION = 99999
};

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}
    uint32_t GetCoreNum() const { return npuscope::chip.cores; }
    uint32_t GetCoreNumAiv() const { return npuscope::chip.cores; }
    uint32_t GetCoreNumAic() const { return npuscope::chip.cube_cores(); }
    uint32_t GetCoreNumVector() const { return 0; }
    // Only vector kernels run, and each of their slices is a block.
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t, uint32_t) const { return slices; }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t, uint32_t) const { return slices; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    uint32_t GetVecRegLen() const { return 256; }
    void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192u << int(size); }
    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        fe::PlatFormInfos().GetLocalMemSize(memory, bytes);
        if (memory == CoreMemType::UB) bytes -= bytes < reserved_ ? bytes : reserved_;
    }
    SocVersion GetSocVersion() const {
        return npuscope::chip.has_registers() ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
    }
    NpuArch GetCurNpuArch() const { return npuscope::chip.arch; }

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
