// AscendCL's graphs: what a captured stream is given does not run, but is kept to be run later, in that order.
#pragma once

#include "acl/acl.h"

using aclmdlRI = void*;
enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED
};

namespace npuscope {

struct Graph {
    struct Step {
        Task* task;
        Step* next;
    } *first = nullptr, **end = &first;
};

// A stream or an event that takes part in a capture. Waiting for such an event brings a stream in.
struct Captured {
    const void* handle;
    Graph* graph;
    Captured* next;
};
inline Captured* captured;

inline Graph* graph_of(const void* handle) {
    for (Captured* each = captured; each; each = each->next) {
        if (each->handle == handle && each->graph) return each->graph;
    }
    return nullptr;
}

inline aclError join(const void* handle, Graph* graph) {
    if (graph) captured = new Captured{handle, graph, captured};
    return ACL_SUCCESS;
}

}  // namespace npuscope

inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return npuscope::join(event, npuscope::graph_of(stream));
}
inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    return npuscope::join(stream, npuscope::graph_of(event));
}

inline aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode) {
    using namespace npuscope;
    if (graph_of(stream)) return ACL_ERROR_INVALID_PARAM;
    capture = [](const void* given, Task* task) {
        Graph* graph = graph_of(given);
        if (graph) graph->end = &(*graph->end = new Graph::Step{task, nullptr})->next;
        return graph != nullptr;
    };
    return join(stream, new Graph);
}

inline aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* graph) {
    *graph = npuscope::graph_of(stream);
    for (auto* each = npuscope::captured; each; each = each->next) {
        if (each->graph == *graph) each->graph = nullptr;
    }
    return *graph ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclmdlRIExecuteAsync(aclmdlRI graph, aclrtStream) {
    if (!graph) return ACL_ERROR_INVALID_PARAM;
    for (auto* step = static_cast<npuscope::Graph*>(graph)->first; step; step = step->next) step->task->run();
    return ACL_SUCCESS;
}
inline aclError aclmdlRIExecute(aclmdlRI graph, int32_t) { return aclmdlRIExecuteAsync(graph, nullptr); }

// The names of its steps.
inline aclError aclmdlRIDebugJsonPrint(aclmdlRI graph, const char* path, uint32_t) {
    FILE* file = graph ? fopen(path, "w") : nullptr;
    if (!file) return ACL_ERROR_INVALID_PARAM;
    fputs("[", file);
    for (auto* step = static_cast<npuscope::Graph*>(graph)->first; step; step = step->next)
        fprintf(file, "{\"name\": \"%s\"}%s", step->task->name, step->next ? ", " : "");
    return fputs("]\n", file), fclose(file), ACL_SUCCESS;
}

inline aclError aclmdlRIDestroy(aclmdlRI given) {
    auto* graph = static_cast<npuscope::Graph*>(given);
    if (!graph) return ACL_ERROR_INVALID_PARAM;
    while (auto* step = graph->first) graph->first = step->next, delete step->task, delete step;
    return delete graph, ACL_SUCCESS;
}
