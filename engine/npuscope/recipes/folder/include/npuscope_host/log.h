// Logging and checking macros. Errors are kept for the message of a refusal, and the rest is dropped.
#pragma once

#include <cstddef>
#include <sstream>

#include "npuscope_host/words.h"

namespace npuscope {

void log_error(const char* file, int line, const char* format, ...);

inline void log_error(const char* file, int line, const std::string& text) {
    log_error(file, line, "%s", text.c_str());
}

// Each % of the sentence stands for the next argument.
template <typename... Arguments>
std::string filled_in(const char* sentence, const Arguments&... arguments) {
    std::ostringstream text;
    auto write = [&](const auto& argument) {
        while (*sentence && *sentence != '%') text << *sentence++;
        *sentence ? void(++sentence) : void(text << ' ');
        text << argument;
    };
    (write(arguments), ...);
    return text.str();
}

template <typename... Arguments>
void log_invalid(const char* file, int line, const char* sentence, const Arguments&... arguments) {
    log_error(file, line, filled_in(sentence, arguments...));
}

}  // namespace npuscope

#define OP_LOGE(op, ...) ::npuscope::log_error(__FILE__, __LINE__, __VA_ARGS__)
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
#define CheckLogLevel(...) 0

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

#define NPUSCOPE_INVALID(...) ::npuscope::log_invalid(__FILE__, __LINE__, __VA_ARGS__)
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
