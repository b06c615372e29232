// A core's call stack, and the one number by which the machine knows it. This is a part of runtime.cpp.
//
// A site is a line above a hash of the lines that called it, so it does not depend on which core met it first.
// stacks.py reads the table of callers.
#pragma once

namespace {

constexpr int PATH_BITS = 39;
// Past these, deeper calls count as their caller's. Each site makes instructions distinct, and those are limited.
constexpr size_t MOST_PATHS = 4096, MOST_DEPTH = 64;

// For each path, the site of the call that leads there. The launch's cores share it.
std::unordered_map<int64_t, int64_t> callers;
std::mutex callers_turn;

class Stack {
public:
    struct Frame {
        int line;
        int64_t path;  // worked out only when needed: most helpers issue nothing
        int state = 0;  // see scalar_work.h
        bool is_inlined = false;  // when its work was counted, so that its caller goes on from its state
    };
    using Frames = std::vector<Frame>;
    Frames frames{{0, 0}};  // a SIMT thread swaps in its own

    int& line() { return frames.back().line; }
    void enter(int line, bool is_inlined) { frames.push_back({line, UNKNOWN, frames.back().state, is_inlined}); }
    void leave() {
        if (frames.back().is_inlined) frames.end()[-2].state = frames.back().state;
        frames.pop_back();
    }
    bool is_in_entry() const { return frames.size() == 2; }
    int64_t site() { return site_of(frames.size() - 1); }

private:
    static constexpr int64_t UNKNOWN = -1;
    std::unordered_set<int64_t> paths;

    int64_t site_of(size_t depth) {
        Frame& frame = frames[depth];
        if (frame.path == UNKNOWN) frame.path = path_to(depth);
        return int64_t(frame.line) << PATH_BITS | frame.path;
    }

    int64_t path_to(size_t depth) {
        if (depth > MOST_DEPTH) return site_of(MOST_DEPTH), frames[MOST_DEPTH].path;
        int64_t call = site_of(depth - 1);
        if (!call) return 0;
        // Recursion folds back to the first call from the same line.
        for (size_t outer = 1; outer + 1 < depth; ++outer) {
            if (frames[outer].line == frames[depth - 1].line) return frames[outer + 1].path;
        }
        uint64_t mixed = uint64_t(call) * 0x9E3779B97F4A7C15u;
        int64_t path = ((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93u) >> (64 - PATH_BITS) | 1;
        if (paths.count(path)) return path;
        if (paths.size() == MOST_PATHS) return frames[depth - 1].path;
        paths.insert(path);
        std::lock_guard<std::mutex> turn(callers_turn);
        callers.emplace(path, call);
        return path;
    }
};

}  // namespace

extern "C" int64_t npuscope_caller(int64_t path) {
    std::lock_guard<std::mutex> turn(callers_turn);
    return callers[path];
}

extern "C" void npuscope_forget_callers() { callers.clear(); }
