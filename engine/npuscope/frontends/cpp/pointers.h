// Makes instructions of a kernel's accesses through raw pointers: GetValue and SetValue, as on the chip.
// The compiler calls the hooks at the end before each access. This is a part of runtime.cpp.
#pragma once

namespace {

constexpr int64_t NEAR = 4096;  // an access so far outside a tensor is still reported as that tensor's
constexpr int64_t SPARE_REGISTER = REGISTERS - 1;

bool in_ub(const Core* core, const char* pointer) {
    return uint64_t(pointer) - uint64_t(core->state.ub) < uint64_t(core->launch->ub_bytes + REPEAT);
}

bool in_gm(const Core* core, const char* pointer) {
    uint64_t moved = uint64_t(pointer) + NEAR, tensor = (moved >> TENSOR_SHIFT) - 1;
    int64_t offset = moved & ((1ull << TENSOR_SHIFT) - 1);
    return tensor < uint64_t(core->launch->tensors) && offset < core->launch->tensor_bytes[tensor] + 2 * NEAR;
}

// A pointer does not say where it came from. But one into a buffer to which the kernel never took a pointer has
// strayed, most likely from the nearest below.
int64_t with_likely_home(const Core* core, int64_t byte) {
    int64_t nearest = 0;
    for (int64_t home : core->exposed) {
        int64_t first = (home & 0xFFFF) * BLOCK, end = (home >> 16) * BLOCK;
        if (home <= 0 || (first <= byte && byte < end)) return byte;
        if (first <= byte) nearest = std::max(nearest, home);
    }
    return byte + (nearest << 32);
}

// Inside a vector function, the access goes by way of a register. Its mode 1 tells the checker that it is scalar.
void access_in_function(Core* core, Call access, bool writes) {
    Call fill = access;
    access.mode = 1, access.src2 = fill.src2 = NO_MASK;
    access.op = int64_t(writes ? Op::STORE_FIRST : Op::LOAD_BROADCAST);
    (writes ? access.src0 : access.dst) = fill.dst = SPARE_REGISTER;
    fill.op = int64_t(Op::DUPLICATE), fill.span = int64_t(Span::PREDICATE), fill.address = 0;
    if (writes) issue(core, fill);
    access.value = 0;
    issue(core, access);
}

void access(Core* core, Bytes bytes, bool writes) {
    finish_pipe(core);
    bool local = in_ub(core, bytes.first);
    for (size_t size = 8; bytes.count; bytes.first += size, bytes.count -= size) {
        for (size = 8; size > bytes.count || uint64_t(bytes.first) % size;) size /= 2;
        Call call{};
        call.dtype = int64_t(DType::UINT8) + __builtin_ctz(size);
        call.address = local ? with_likely_home(core, bytes.first - core->state.ub) : int64_t(bytes.first);
        if (writes) memcpy(&call.value, bytes.first, size);
        if (local) call.op = int64_t(writes ? Op::SET_VALUE : Op::GET_VALUE);
        else call.op = int64_t(writes ? Op::SET_GM_VALUE : Op::GET_GM_VALUE);
        if (core->state.ssbuf && uint64_t(bytes.first) - uint64_t(core->state.ssbuf) < SSBUF_BYTES)
            call.mode = BYPASSED;
        if (local && core->state.vector_scopes) access_in_function(core, call, writes);
        else issue(core, call);
    }
}

// What was stored is known only afterwards: at the next statement or call.
void tell_stores(Core* core) {
    for (Bytes bytes : core->stored) access(core, bytes, true);
    core->stored.clear();
}

void wait_to_store(Core* core) {
    while (field<int64_t>(core, CORE_STORES) >= field<int64_t>(core, CORE_STORE_LIMIT))
        yield(core, int64_t(Status::STORE));
}

void on_thread_access(Core* core, Bytes bytes, bool writes);

[[gnu::noinline]] void on_device_access(Core* core, Bytes bytes, bool writes) {
    if (core->threads) return on_thread_access(core, bytes, writes);
    if (!writes) return access(core, bytes, false);
    if (!in_ub(core, bytes.first)) wait_to_store(core);
    core->stored.push_back(bytes);
}

inline void on_access(const void* pointer, size_t count, bool writes) {
    Core* core = current;
    char* first = (char*)pointer;
    if (core && (in_ub(core, first) || in_gm(core, first)) && !core->state.untraced)
        on_device_access(core, {first, count}, writes);
}

}  // namespace

extern "C" {

void npuscope_expose(int64_t address) noexcept {
    Core* core = current;
    int64_t home = (address - int32_t(address)) >> 32;
    if (core && std::find(core->exposed.begin(), core->exposed.end(), home) == core->exposed.end())
        core->exposed.push_back(home);
}

#define NPUSCOPE_HOOKS(size)                                                           \
    void __tsan_read##size(void* place) { on_access(place, size, false); }             \
    void __tsan_write##size(void* place) { on_access(place, size, true); }             \
    void __tsan_unaligned_read##size(void* place) { on_access(place, size, false); }   \
    void __tsan_unaligned_write##size(void* place) { on_access(place, size, true); }
NPUSCOPE_HOOKS(1) NPUSCOPE_HOOKS(2) NPUSCOPE_HOOKS(4) NPUSCOPE_HOOKS(8) NPUSCOPE_HOOKS(16)
void __tsan_read_range(void* place, size_t count) { on_access(place, count, false); }
void __tsan_write_range(void* place, size_t count) { on_access(place, count, true); }

#define NPUSCOPE_COPY(name)                                           \
    void* name(void* target, const void* source, size_t count) {      \
        on_access(source, count, false), on_access(target, count, true); \
        return memmove(target, source, count);                        \
    }
#define NPUSCOPE_FILL(name)                                                \
    void* name(void* target, int value, size_t count) {                    \
        return on_access(target, count, true), memset(target, value, count); \
    }
NPUSCOPE_COPY(__wrap_memcpy) NPUSCOPE_COPY(__wrap_memmove) NPUSCOPE_COPY(__tsan_memcpy) NPUSCOPE_COPY(__tsan_memmove)
NPUSCOPE_FILL(__wrap_memset) NPUSCOPE_FILL(__tsan_memset)

// The rest of what the compilers expect of the sanitizer. Only host code and local statics use atomics.
void __tsan_init() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}
#define NPUSCOPE_UPDATE(bits, name, builtin)                                                  \
    uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* place, uint##bits##_t value) { \
        return builtin(place, value, __ATOMIC_SEQ_CST);                                       \
    }
#define NPUSCOPE_ATOMICS(bits)                                                                              \
    uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* place) {                                      \
        return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                                    \
    }                                                                                                       \
    NPUSCOPE_UPDATE(bits, store, __atomic_exchange_n) NPUSCOPE_UPDATE(bits, exchange, __atomic_exchange_n)  \
    NPUSCOPE_UPDATE(bits, fetch_add, __atomic_fetch_add) NPUSCOPE_UPDATE(bits, fetch_sub, __atomic_fetch_sub) \
    NPUSCOPE_UPDATE(bits, fetch_and, __atomic_fetch_and) NPUSCOPE_UPDATE(bits, fetch_or, __atomic_fetch_or) \
    bool __tsan_atomic##bits##_compare_exchange_strong(uint##bits##_t* place, uint##bits##_t* old,          \
                                                       uint##bits##_t value) {                              \
        return __atomic_compare_exchange_n(place, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);   \
    }                                                                                                       \
    bool __tsan_atomic##bits##_compare_exchange_weak(uint##bits##_t* place, uint##bits##_t* old,            \
                                                     uint##bits##_t value) {                                \
        return __tsan_atomic##bits##_compare_exchange_strong(place, old, value);                            \
    }
NPUSCOPE_ATOMICS(8) NPUSCOPE_ATOMICS(16) NPUSCOPE_ATOMICS(32) NPUSCOPE_ATOMICS(64)

}  // extern "C"
