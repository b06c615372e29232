// Places the variables that a kernel declares in a core's memories: see spaces.py. This is a part of
// runtime.cpp.
#pragma once

extern "C" {

// The chip puts these first and TPipe's buffers after them. Here they come from the top, and so need no
// moving.
void* npuscope_ub_variable(int number, size_t bytes) noexcept {
    Core* core = settled();
    if (!core) return nullptr;
    auto [place, is_new] = core->declared.try_emplace({number, bytes}, 0);
    if (is_new) {
        int64_t end = core->launch->ub_usable_bytes - core->ub_variable_bytes;
        if (int64_t(bytes) > end)
            npuscope_trap("ub-overflow",
                          NPUSCOPE_TR("The __ubuf__ variables do not fit the UB. Make them smaller."));
        place->second = bytes ? (end - bytes) / BLOCK * BLOCK : 0;
        if (bytes) core->ub_variable_bytes += end - place->second;
        Call declare{};
        declare.op = int64_t(Op::DECLARE_TENSOR), declare.mode = int64_t(Position::VECCALC);
        declare.dst = place->second, declare.length = end - place->second;
        npuscope_expose(issue(core, declare).value);
    }
    return core->state.ub + place->second;
}

int64_t npuscope_cube_variable(Position position, int number, size_t bytes) noexcept {
    Core* core = settled();
    if (!core) return 0;
    auto [place, is_new] = core->declared.try_emplace({number, bytes}, 0);
    if (!is_new) return place->second;
    CoreState& state = core->state;
    int memory = int(MEMORY_AT[int(position)]);
    int64_t unit = position == Position::CO1     ? 1024
                   : position == Position::A1    ? BLOCK
                   : memory >= int(Memory::BIAS) ? 128
                                                 : 512;
    int64_t first =
        (std::max(state.variable_bytes[memory], state.tops.bytes[memory]) + unit - 1) / unit * unit;
    Call declare{};
    declare.op = int64_t(Op::DECLARE_TENSOR), declare.mode = int64_t(position);
    declare.dst = (int64_t(memory) << MEMORY_SHIFT) + first,
    declare.length = (bytes + unit - 1) / unit * unit;
    if ((state.variable_bytes[memory] = first + declare.length) > state.memory_bytes[memory])
        npuscope_trap(
            "ub-overflow",
            NPUSCOPE_TR("The variables do not fit this memory of the Cube core. Make them smaller."));
    return issue(core, declare), place->second = declare.dst;
}

}  // extern "C"
