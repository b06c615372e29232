// The stacks that SIMT threads run on. This is a part of runtime.cpp.
#pragma once

namespace {

constexpr size_t THREAD_STACK_BYTES = 256 << 10, THREAD_GUARD_BYTES = 64 << 10;
constexpr size_t SAVED_REGISTER_BYTES = 128;  // that a function may keep beneath its frame's address

// A stack, for a thread that has started. Switching with swapcontext would cost a system call each time.
struct Fiber {
    jmp_buf place;
    char* stack;
    Stack::Frames frames;
    char* last_frame;  // while it waits

    uint64_t state() const {
        std::hash<std::string_view> hash;
        const char* deepest = last_frame - SAVED_REGISTER_BYTES;
        size_t used = stack + THREAD_GUARD_BYTES + THREAD_STACK_BYTES - deepest;
        return hash({(const char*)&place, sizeof(place)}) ^ hash({deepest, used});
    }
    ~Fiber() { munmap(stack, THREAD_GUARD_BYTES + THREAD_STACK_BYTES); }
};

// Only one core runs threads at a time, since it first waits for its turn to store.
std::vector<std::unique_ptr<Fiber>> idle_fibers;

std::unique_ptr<Fiber> new_fiber() {
    void* stack = mmap(nullptr, THREAD_GUARD_BYTES + THREAD_STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED) npuscope_trap("misuse", OUT_OF_MEMORY);
    mprotect(stack, THREAD_GUARD_BYTES, PROT_NONE);
    auto fiber = std::make_unique<Fiber>();
    fiber->stack = static_cast<char*>(stack);
    return fiber;
}

}  // namespace
