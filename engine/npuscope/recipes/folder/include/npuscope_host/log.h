// Logging and checking macros. Errors are kept for the message of a refusal, and the rest is dropped.
#pragma once

#include <cstddef>
#include <sstream>

#include "npuscope_host/contexts.h"
#include "npuscope_host/words.h"

// These leave out the logging headers of opbase and of asc-devkit, which load CANN's logger.
#define OP_COMMON_LOG_LOG_H
#define IMPL_HOST_LOG_H

namespace npuscope_host {

void log_error(const char* file, int line, const char* format, ...);

inline void log_error(const char* file, int line, const std::string& text) {
    log_error(file, line, "%s", text.c_str());
}

// One part of a message. It is no template, since tilings have hundreds of such messages to compile.
struct Part {
    Part(const char* text) : text(text ? text : "") {}
    Part(const std::string& text) : text(text) {}
    template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
    Part(Number number) : text(std::to_string(number)) {}

    std::string text;
};

// Each % of the sentence stands for the next part.
std::string filled_in(const char* sentence, std::initializer_list<Part> parts);

}  // namespace npuscope_host

namespace Ops::Base {

inline const char* GetSafeStr(const char* text) { return text ? text : "nil"; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
template <typename Op>
std::string GetOpInfo(const Op&) { return npuscope_host::node.type; }
inline uint64_t GetTid() { return 0; }

std::string ToString(const gert::Shape& shape);
std::string ToString(const std::vector<const gert::Shape*>& shapes);
inline std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

}  // namespace Ops::Base

// slog.h and its successors.
#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16
#define DLOG_TYPE_DEBUG 0
constexpr int32_t OP_MODULE_ID = 63;
#define CheckLogLevel(module, level) int32_t((level) == DLOG_ERROR)
#define AlogCheckDebugLevel CheckLogLevel
#define DlogRecord(module, level, ...) ((level) == DLOG_ERROR ? ::npuscope_host::log_error("", 0, __VA_ARGS__) : void())
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define DlogSub(module, part, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define OpLogSub(module, level, op, ...) ((level) == DLOG_ERROR ? OP_LOGE(op, __VA_ARGS__) : void())
#define OpLogErrSub OpLogSub
#define dlog_error OP_LOGE
#define dlog_warn OP_LOGD
#define dlog_info OP_LOGD
#define dlog_debug OP_LOGD
#define OP_SUBMOD_NAME "OPS"
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#define OPBASE_API
#define FMK_FUNC_HOST_VISIBILITY
#define ASCENDC_EXTERN_C

#define TILING_LOG_ERROR(...) OP_LOGE("", __VA_ARGS__)
#define TILING_LOG_WARNING OP_LOGD
#define TILING_LOG_INFO OP_LOGD
#define TILING_LOG_DEBUG OP_LOGD
#define ASCENDC_HOST_ASSERT(condition, leave, ...) OP_CHECK_IF(!(condition), OP_LOGE("", __VA_ARGS__), leave)

#define OP_LOGE(op, ...) ::npuscope_host::log_error(__FILE__, __LINE__, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define D_OP_LOGE OP_LOGE
#define OPS_LOG_E OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define VECTOR_INNER_ERR_REPORT_TILIING OP_LOGE
#define VECTOR_INFER_SHAPE_INNER_ERR_REPORT OP_LOGE
#define OP_LOGD(...) ((void)0)
#define OP_LOGI OP_LOGD
#define OP_LOGW OP_LOGD
#define OP_EVENT OP_LOGD
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGD
#define D_OP_LOGW OP_LOGD
#define OPS_LOG_D OP_LOGD
#define OPS_LOG_I OP_LOGD
#define OPS_LOG_W OP_LOGD
#define REPORT_INNER_ERR_MSG OP_LOGD
#define REPORT_PREDEFINED_ERR_MSG OP_LOGD
#define REPORT_INNER_ERROR OP_LOGD
#define REPORT_CALL_ERROR OP_LOGD
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE

#define unlikely(condition) (condition)
#define likely(condition) (condition)
#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)
#define OP_TILING_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OP_LOGE_IF(condition, result, op, ...) OP_CHECK_IF(condition, OP_LOGE(op, __VA_ARGS__), return result)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                                                      \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, NPUSCOPE_TR("{pointer} is null", "%s"), #pointer), \
                return ge::GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT

#define NPUSCOPE_INVALID(sentence, ...) \
    ::npuscope_host::log_error(__FILE__, __LINE__, ::npuscope_host::filled_in(sentence, {__VA_ARGS__}))
#define NPUSCOPE_EXPECTED(what, op, ...)                                                                \
    NPUSCOPE_INVALID(                                                                                   \
        NPUSCOPE_TR("{name} has the {what} {given}, and should have {expected}", "%", what, "%", "%"), \
        __VA_ARGS__)
#define NPUSCOPE_BECAUSE(what, op, ...)                                                                   \
    NPUSCOPE_INVALID(NPUSCOPE_TR("{name} cannot have the {what} {given}: {reason}", "%", what, "%", "%"), \
                     __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("dtype"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("format"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("length"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("shape"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("rank"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("size"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("tensor count"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) NPUSCOPE_EXPECTED(NPUSCOPE_TR("value"), __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_FOR_INVALID_STRIDE OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_WITH_INVALID_INPUT(op, name) NPUSCOPE_INVALID(NPUSCOPE_TR("Missing: {name}", "%"), name)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("dtype"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("dtypes"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("format"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("formats"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("shape"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("shapes"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("rank"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("ranks"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("size"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("sizes"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("tensor count"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("tensor counts"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("value"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("values"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) NPUSCOPE_BECAUSE(NPUSCOPE_TR("length"), __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, ...) NPUSCOPE_INVALID("%: %", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
#define OP_LOGE_FOR_INVALID_GRAPH_NODE OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON
